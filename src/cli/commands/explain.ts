import { usageError } from '../../model/failure.ts';
import { explain } from '../../pass/explain.ts';
import { renderExplanation } from '../../report/explanation.ts';
import type { Handler } from '../handler.ts';
import { connect, inheritSettings, passOptions } from '../connect.ts';
import { statusOf } from '../outcome.ts';
import { commandsWithSameFlags, remainsWithSameFlags, withSameFlags } from '../same-flags.ts';
import { terminalWidth } from '../width.ts';
import { allPorts } from '../wiring.ts';

export const explainCommand: Handler = async (run, [target = '']) => {
  const api = await inheritSettings(run, connect(run), 'wanted');
  const explanation = await explain(
    await allPorts(run.settings, api, run.log),
    run.settings,
    target.trim(),
    passOptions(run),
  );
  const misuse = explanation.errors.find(({ source }) => source === 'settings');
  if (misuse && run.settings.output === 'table') throw usageError(misuse.message, misuse.cure);
  for (const cluster of explanation.clusters) Object.assign(cluster, commandsWithSameFlags(run, cluster));
  for (const cluster of explanation.clusters) cluster.remains &&= remainsWithSameFlags(run, cluster.remains);
  for (const way of explanation.clusters.flatMap(({ toStop = [] }) => toStop))
    way.command = withSameFlags(run, way.command);
  for (const blocker of [explanation, ...explanation.clusters].flatMap(({ blockers }) => blockers)) {
    blocker.commands = blocker.commands.map((one) => withSameFlags(run, one));
  }
  run.show(explanation, () => renderExplanation(explanation, run.colour, terminalWidth()));
  return statusOf(explanation.errors);
};

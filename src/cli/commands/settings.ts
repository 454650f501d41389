import { KubeClient } from '../../kube/client.ts';
import { Failure } from '../../model/failure.ts';
import { EXIT } from '../../model/names.ts';
import { readBrake } from '../../pass/read/brake.ts';
import { Page } from '../../report/terminal.ts';
import { systemClock } from '../clock.ts';
import type { Handler } from '../handler.ts';
import { inheritIfConnected, installedOf } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { overridden } from '../settings/installed.ts';
import { resolveSettings } from '../settings/resolve.ts';
import { KEYS } from '../settings/schema.ts';
import { shown, valueInWords } from '../settings/shown.ts';

const KEY_WIDTH = 19;
const VALUE_WIDTH = 46;

/** `reaps` is null if that cannot be told. The settings cannot say this, since `dryRun` is never inherited. */
interface Installation {
  reaps: boolean | null;
  summary: string;
}

async function inheritAndDescribe(run: Invocation): Promise<Installation | undefined> {
  const api = await inheritIfConnected(run);
  const installed = installedOf(run);
  if (!api || !installed) return undefined;
  const unknown = (why: string): Installation => ({ reaps: null, summary: `The installation may reap: ${why}` });
  if (installed.dryRun === undefined) return unknown('its dryRun is neither true nor false.');
  if (installed.dryRun) return { reaps: false, summary: 'The installation is a dry run: it deletes nothing.' };
  const brake = await readBrake({ kube: new KubeClient(api, run.signal), clock: systemClock });
  if (brake instanceof Failure) return unknown(`its dryRun is false, but ${brake.message}`);
  if (brake) return { reaps: false, summary: `The installation is set to reap, but ${brake.by} has suspended it.` };
  const { enforce } = resolveSettings([installed]).settings;
  const which = enforce.length > 0 ? `the clusters that match ${enforce.join(', ')}` : 'every cluster';
  return { reaps: true, summary: `The installation reaps: it deletes the leaks of ${which}.` };
}

export const settingsCommand: Handler = async (run) => {
  const installation = await inheritAndDescribe(run);
  const installed = installedOf(run);
  const replaced = installed && overridden(run.settings, installed);
  const entries = KEYS.map((key) => {
    const source = run.sources[key].replaceAll(`${key} in `, '');
    const overrides = replaced?.has(key) ? shown(key, replaced.get(key)) : undefined;
    return [key, { value: shown(key, run.settings[key]), source, overrides }] as const;
  });
  run.show({ schemaVersion: 1, installation, settings: Object.fromEntries(entries) }, () => {
    const page = new Page(run.colour).row(
      ['SETTING'.padEnd(KEY_WIDTH - 2), 'dim'],
      ['VALUE'.padEnd(VALUE_WIDTH), 'dim'],
      ['FROM', 'dim'],
    );
    for (const [key, { source }] of entries) {
      const text = valueInWords(key, run.settings[key]);
      const from = replaced?.has(key)
        ? `${source}, over the installed ${valueInWords(key, replaced.get(key))}`
        : source;
      const tone = source === 'default' ? 'plain' : 'bold';
      if (text.length <= VALUE_WIDTH)
        page.text(from, { label: `${key.padEnd(KEY_WIDTH)}${text.padEnd(VALUE_WIDTH)}  `, labelTone: tone });
      else page.text(text, { label: key.padEnd(KEY_WIDTH), tone }).text(from, { indent: KEY_WIDTH + VALUE_WIDTH + 2 });
    }
    if (installation)
      page
        .gap()
        .text(installation.summary, { tone: 'bold' })
        .text('The dryRun above is only for commands that you run.');
    return page.toString();
  });
  return EXIT.done;
};

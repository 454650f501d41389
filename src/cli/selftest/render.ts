/** `selftest` in words: what it is about to do, and what it found. */
import { LIFETIME_MINUTES } from '../../aws/selftest/instances.ts';
import { scopeKey } from '../../model/scope.ts';
import { commandLine } from '../../model/shell.ts';
import { plural } from '../../model/words.ts';
import type { Page, Tone } from '../../report/terminal.ts';
import type { Line } from './facts.ts';
import type { LeftBehind } from './instances.ts';
import { INSTANCES_A_ROUND, SELFTEST_TAG, type TestPlan } from './plan.ts';

const LABELS: Record<Line['status'], [string, Tone]> = {
  ok: ['ok    ', 'green'],
  warn: ['warn  ', 'yellow'],
  fail: ['FAIL  ', 'red'],
};

export function renderPlan(page: Page, plan: TestPlan): string {
  const { rounds, dollarsPerHour } = plan;
  const { image, instanceType, subnet, securityGroups } = plan.template;
  const cost =
    dollarsPerHour === undefined
      ? 'not known, since no list price was read'
      : `$${dollarsPerHour.toFixed(3)} an hour in all, at list prices for Linux and gp3`;
  const rows = {
    launch: `${rounds.length * INSTANCES_A_ROUND} ${instanceType} instances of ${image.id}, ${INSTANCES_A_ROUND} at a time`,
    'each with': `${image.gibibytes} GiB of encrypted disk, ${securityGroups.join(', ') || "the VPC's default security group"} and no public address`,
    in: `${subnet.id} (${subnet.zone}) of ${scopeKey(plan.scope)}, as ${plan.user}`,
    'tagged as': `Karpenter's, of made-up clusters whose names start with ${plan.name}`,
    'reap as': plan.role ?? "you, since no --role-arn names the reaper's role",
    cost: `${cost}. The test takes about 10 minutes.`,
    'if killed': `the instances end by themselves ${LIFETIME_MINUTES} minutes after they boot, provided that the image runs its user data`,
  };
  for (const [label, text] of Object.entries(rows)) page.text(text, { label: label.padEnd(11), labelTone: 'bold' });
  return `${page.toString()}\n`;
}

/** The commands that finish the clean-up. */
export function commandsFor(left: LeftBehind[], guarded: string[], { scope, name }: TestPlan): string[] {
  const ec2 = (command: string, ...args: string[]): string =>
    commandLine('aws', 'ec2', command, '--region', scope.region, ...args);
  const ids = left.flatMap(({ id }) => id ?? []);
  return [
    ...ids
      .filter((id) => guarded.includes(id))
      .map((id) => ec2('modify-instance-attribute', '--instance-id', id, '--no-disable-api-termination')),
    ...(ids.length > 0 ? [ec2('terminate-instances', '--instance-ids', ...ids)] : []),
    ...(ids.length < left.length
      ? [ec2('describe-instances', '--filters', `Name=tag:${SELFTEST_TAG},Values=${name}`)]
      : []),
  ];
}

export function renderLines(page: Page, lines: Line[], commands: string[]): string {
  for (const { status, name, detail, cure } of lines) {
    const [label, labelTone] = LABELS[status];
    page.text(detail ? `${name}: ${detail}` : name, { label, labelTone });
    if (cure) page.text(cure, { indent: label.length });
  }
  for (const command of commands) page.command(command, LABELS.fail[0].length);
  const count = (status: Line['status']): number => lines.filter((line) => line.status === status).length;
  const summary = `${count('ok')} ok, ${count('warn')} not checked, ${plural(count('fail'), 'failure')}.`;
  return page.gap().text(summary, { tone: 'bold' }).toString();
}

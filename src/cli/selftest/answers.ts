/** Whether the Pricing API and CloudTrail answer as a pass expects. Neither check needs an instance. */
import { TestInstances } from '../../aws/selftest/instances.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Poll } from '../../model/ports.ts';
import type { Product } from '../../model/price.ts';
import { MINUTE, formatDuration, toTime } from '../../model/values.ts';
import { failed, notChecked, shown, type Finding } from './facts.ts';
import type { Actors, TestPlan } from './plan.ts';
import { poll } from './poll.ts';

/** A second try, since not every type is sold in every way in every zone. */
const COMMON_TYPE = 'm5.xlarge';

export async function checkPrices({ reaper, clock, signal }: Actors, { scope, template }: TestPlan): Promise<Finding> {
  if (reaper.partitionOf(scope.region) !== 'aws') return notChecked('this partition has no price list in dollars');
  const products: Product[] = [
    ...[template.instanceType, COMMON_TYPE].flatMap((type): Product[] => [
      { sort: 'on-demand', type },
      { sort: 'spot', type, zone: template.subnet.zone },
    ]),
    { sort: 'volume', type: 'gp3' },
    { sort: 'balancer', type: 'network' },
  ];
  const prices = await attempt(reaper.in(scope, signal).prices(products, toTime(clock.now())));
  signal.throwIfAborted();
  if (prices instanceof Failure) return failed(prices.message, prices.cure);
  const sorts = [...new Set(products.map(({ sort }) => sort))];
  const unpriced = sorts.filter((sort) => !products.some((one, index) => one.sort === sort && prices[index]));
  if (unpriced.length === 0) return shown(sorts.join(', '));
  return failed(
    `no price was found for: ${unpriced.join(', ')}`,
    'Reports will leave those costs out. Please report this.',
  );
}

/** Makes a Karpenter's call, so that there is one to find in an account with no Karpenter. Gives its time. */
export async function leaveTrail({ user, clock, signal }: Actors, { scope, name }: TestPlan): Promise<number> {
  await new TestInstances(user.api(scope, signal)).pollLikeKarpenter(name);
  return clock.now();
}

/** Waits for that call, or for a real Karpenter's, which shows more. */
export async function checkTrail(actors: Actors, { scope, name }: TestPlan, calledAt: number): Promise<Finding> {
  const { reaper, settings, signal } = actors;
  const window = {
    since: toTime(calledAt - 15 * MINUTE),
    from: toTime(calledAt - MINUTE),
    to: toTime(calledAt + MINUTE),
  };
  const read = (): Promise<Poll[] | Failure> =>
    attempt(
      reaper
        .in(scope, signal)
        .karpenterPolls(window)
        .then(({ polls }) => polls),
    );
  const polls = await poll(actors, settings.timeout, read, (found) => found instanceof Failure || found.length > 0);
  signal.throwIfAborted();
  if (polls instanceof Failure) return failed(polls.message, polls.cure);
  if (polls.length > 0)
    return shown(polls.some(({ infraID }) => infraID !== name) ? "a real Karpenter's" : "the test's own imitation");
  return failed(
    `no poll showed within ${formatDuration(settings.timeout)}, not even the test's own`,
    'A pass waits 10 minutes for one, and takes silence for death. If --timeout was as long, do not rely on --cloudtrail, and please report this.',
  );
}

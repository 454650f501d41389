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

const UNRELIABLE = 'Until that is mended, opt each cluster out before you migrate it. Please report this.';

/**
 * Waits for that call, and reads it as a pass would: by its user agent, the cluster's name in its filters, and its caller.
 * Real Karpenters' calls of the same minutes are read too.
 */
export async function checkTrail(actors: Actors, { scope, name }: TestPlan, calledAt: number): Promise<Finding> {
  const { reaper, settings, signal } = actors;
  const window = {
    since: toTime(calledAt - 5 * MINUTE),
    from: toTime(calledAt - MINUTE),
    to: toTime(calledAt + MINUTE),
  };
  const isOwn = ({ infraID }: Poll): boolean => infraID === name;
  const trail = await poll(
    actors,
    settings.timeout,
    () => attempt(reaper.in(scope, signal).karpenterPolls(window)),
    (answer) => answer instanceof Failure || answer.polls.some(isOwn),
  );
  signal.throwIfAborted();
  if (trail instanceof Failure) return failed(trail.message, trail.cure);
  if (!trail.polls.some(isOwn)) {
    return failed(
      `the test's own poll did not show within ${formatDuration(settings.timeout)}`,
      `A pass waits 10 minutes for a poll, and takes silence for death. ${UNRELIABLE}`,
    );
  }
  if (trail.polls.some(({ caller }) => caller === undefined)) {
    return failed(
      'an event has neither userIdentity.arn nor userIdentity.accessKeyId',
      `A pass tells two Karpenters apart by those. ${UNRELIABLE}`,
    );
  }
  return shown(trail.polls.every(isOwn) ? "the test's own imitation" : "the test's own, and a real Karpenter's");
}

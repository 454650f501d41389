/** One Karpenter pod, here or on another management cluster, as a real one was seen to behave. */
import { HOUR, MINUTE, SECOND, toTime } from '../../../src/model/values.ts';

const POLLS_EVERY = 30 * SECOND;
const SESSION_LASTS = HOUR;
const TEMPLATE_LASTS = 106 * SECOND;
/** From 4.21 it makes a launch template now and then, with no launch. */
const TEMPLATE_EVERY = { '4.21': 10 * MINUTE, '4.22': 30 * MINUTE };

export class Karpenter {
  stoppedAt = Infinity;
  /** False once its NodePools are deleted, or its guest's API is down. It polls all the same. */
  launches = true;

  constructor(
    private readonly name: string,
    private readonly guest,
    private readonly startedAt: number,
  ) {}

  /** Its calls of DescribeInstances. */
  pollsBetween(from: number, to: number) {
    const polls = [];
    const first = Math.max(0, Math.ceil((from - this.startedAt) / POLLS_EVERY)) * POLLS_EVERY;
    for (let age = first; this.startedAt + age <= Math.min(to, this.stoppedAt); age += POLLS_EVERY) {
      const caller = `${this.name}/session-${Math.floor(age / SESSION_LASTS)}`;
      polls.push({ infraID: this.guest.infraID, at: toTime(this.startedAt + age), caller });
    }
    return polls;
  }

  /** When it made the launch template that it has at `now`, if it has one. */
  templateMadeAt(now: number) {
    const age = (now - this.startedAt) % TEMPLATE_EVERY[this.guest.version];
    return now < this.stoppedAt && age < TEMPLATE_LASTS ? now - age : undefined;
  }
}

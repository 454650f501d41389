import { Failure, attempt } from '../../model/failure.ts';
import type { Suspension } from '../../model/record.ts';
import type { Pass } from '../context.ts';
import { readBrake } from '../read/brake.ts';
import { checkHeartbeat } from '../watch/heartbeat.ts';
import { brakeAfterGap } from './gap.ts';

/** Whether this pass may delete at all. Once the answer is no, it stays no. */
export class Permit {
  suspension: Suspension | undefined;
  /** Why nothing more is deleted in this pass. */
  withdrawnFor: string | undefined;

  constructor(private readonly pass: Pass) {}

  get mayBeSuspended(): boolean {
    return this.withdrawnFor === 'suspended' || this.withdrawnFor === 'brake-unreadable';
  }

  /** Makes every check, and says whether the installed CRD can hold all that a pass knows. */
  async checkAtStart(): Promise<boolean> {
    const { pass } = this;
    const [crd, gap] = await Promise.all([attempt(pass.kube.checkRecordCRD()), attempt(brakeAfterGap(pass))]);
    for (const failure of [crd, gap]) if (failure) this.withdraw(failure);
    await this.checkAgain();
    return !crd;
  }

  /** What can change at any moment: the brake, and the watcher's heartbeat. */
  async checkAgain(): Promise<void> {
    const { pass } = this;
    const behind = pass.needsHeartbeat && (await attempt(checkHeartbeat(pass)));
    if (behind) this.withdraw(behind);
    // In this order, since a watcher that notices a restore sets the brake and then renews its heartbeat.
    await this.checkBrake();
  }

  private withdraw(failure: Failure): void {
    this.pass.fail('kubernetes', failure);
    this.withdrawnFor ??= ['crd-outdated', 'watcher-behind'].includes(failure.code) ? failure.code : 'recheck-failed';
  }

  private async checkBrake(): Promise<void> {
    const brake = await readBrake(this.pass);
    if (brake instanceof Failure) this.pass.fail('kubernetes', brake);
    else this.suspension ??= brake;
    if (brake) this.withdrawnFor = brake instanceof Failure ? 'brake-unreadable' : 'suspended';
  }
}

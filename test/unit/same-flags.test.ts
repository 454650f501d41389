import assert from 'node:assert/strict';
import { withSameFlags } from '../../src/cli/same-flags.ts';
import { chain, reaperCommand } from '../../src/model/shell.ts';

describe('a suggested command', () => {
  const run = {
    options: { context: 'west 1', region: ['eu-west-1'], ignore: ['ci-*'], dryRun: false, output: 'json' },
  };
  const FLAGS = "'--context=west 1' --region=eu-west-1 '--ignore=ci-*'";

  it('gets the flags that say where to look and what to spare, and never --no-dry-run', () => {
    assert.equal(withSameFlags(run, reaperCommand('adopt', 'old')), `karpenter-reaper adopt old ${FLAGS}`);
    assert.equal(withSameFlags(run, reaperCommand('adopt', '-old')), `karpenter-reaper ${FLAGS} adopt -- -old`);
    assert.equal(withSameFlags({ options: {} }, reaperCommand('adopt', 'old')), 'karpenter-reaper adopt old');
  });

  it('gets them in each part of a chain, but not inside a name', () => {
    const adopt = reaperCommand('adopt', "it's && odd");
    assert.equal(
      withSameFlags(run, chain('kubectl get x', adopt)),
      `kubectl get x '--context=west 1' && ${adopt} ${FLAGS}`,
    );
  });

  it('gets only the flags that its program knows', () => {
    assert.equal(withSameFlags(run, 'kubectl delete x y'), "kubectl delete x y '--context=west 1'");
    assert.equal(withSameFlags(run, 'aws ec2 create-tags'), 'aws ec2 create-tags');
    assert.match(withSameFlags(run, 'hypershift destroy cluster aws'), /^# .*--context=west 1.*: hypershift destroy/);
  });
});

import { ec2Reply, errorReply } from './wire.ts';

const PROTECTIONS = ['disableApiTermination', 'disableApiStop'];

function unknownInstances(call, ids) {
  const message =
    ids.length === 1
      ? `The instance ID '${ids[0]}' does not exist`
      : `The instance IDs '${ids.join(', ')}' do not exist`;
  return errorReply(call, 'InvalidInstanceID.NotFound', message);
}

/** TerminateInstances as EC2 does it: an unknown ID fails the whole call, and a protected instance spares its zone. */
export async function terminate(call, { inventory, moto }) {
  const all = await inventory.list(call, 'DescribeInstances');
  const unknown = call.ids.filter((id) => !all.some((instance) => instance.id === id));
  if (unknown.length > 0) return unknownInstances(call, unknown);

  const forced = call.params.Force === 'true';
  const batch = all
    .filter(({ id }) => call.ids.includes(id))
    .map(({ id, fields }) => {
      const traits = inventory.traitsOf(id);
      const protection = PROTECTIONS.find((name) => traits[name]);
      return { id, traits, protection, zone: fields['availability-zone'], state: fields['instance-state-name'] };
    });
  const stubborn = batch.find(({ traits }) => traits.shutdown === 'refuses' && !forced);
  if (stubborn) {
    const message = `The instance '${stubborn.id}' is not in a state from which it can be terminated.`;
    return errorReply(call, 'IncorrectInstanceState', message);
  }

  const guarded = batch.filter(({ protection }) => protection);
  const doomed = batch.filter(({ zone, state }) => state !== 'terminated' && !guarded.some((one) => one.zone === zone));
  for (const { traits } of doomed) {
    traits.shuttingDown = traits.shutdown === 'lingers' || (traits.shutdown === 'hangs' && !forced);
    traits.terminated = !traits.shuttingDown;
  }
  const InstanceId = doomed.filter(({ traits }) => !traits.shuttingDown).map(({ id }) => id);
  if (InstanceId.length > 0) await moto.query(call, 'ec2', 'TerminateInstances', { InstanceId });

  if (guarded.length > 0) {
    const [{ id, protection }] = guarded;
    const message = `The instance '${id}' may not be terminated. Modify its '${protection}' instance attribute and try again.`;
    return errorReply(call, 'OperationNotPermitted', message);
  }
  const change = ({ id, state }) =>
    `<item><instanceId>${id}</instanceId><previousState><name>${state}</name></previousState>` +
    `<currentState><name>${state === 'terminated' ? state : 'shutting-down'}</name></currentState></item>`;
  return ec2Reply(call, `<instancesSet>${batch.map(change).join('')}</instancesSet>`);
}

/** ModifyInstanceAttribute, for the two protections. */
export async function modifyInstance(call, { inventory }) {
  const { params, ids } = call;
  const all = await inventory.list(call, 'DescribeInstances');
  if (!all.some(({ id }) => id === ids[0])) return unknownInstances(call, ids);
  const valueOf = (name) => (params.Attribute === name ? params.Value : params[`D${name.slice(1)}.Value`]);
  const [name, ...others] = PROTECTIONS.filter(valueOf);
  if (!name || others.length > 0)
    return errorReply(call, 'InvalidParameterCombination', 'Modify exactly one attribute');
  inventory.traitsOf(ids[0])[name] = valueOf(name) === 'true';
  return ec2Reply(call, '<return>true</return>');
}

import { TAG } from '../../model/names.ts';
import { MACHINE_ROLE_TAG } from '../../model/resource.ts';
import { NOT_TERMINATED, describe, instances } from './instances.ts';
import type { KindAdapter } from './kind.ts';

/** The instances of the ordinary NodePools. */
export const machines: KindAdapter = {
  async find(api, infraIDs) {
    const Values = infraIDs.map((infraID) => TAG.machinePrefix + infraID);
    const found = await describe(api, [{ Name: 'tag-key', Values }, NOT_TERMINATED]);
    return found.map((instance) => ({ ...instance, kind: 'machines' }));
  },
  rehearse: instances.rehearse,
  // The tag that names the cluster has a key that IAM cannot match. A classic cluster's control plane and a bastion
  // have another role.
  iam: {
    read: instances.iam.read,
    delete: instances.iam.delete && {
      ...instances.iam.delete,
      marks: [{ name: 'Machines', key: MACHINE_ROLE_TAG, value: 'node' }],
    },
  },
};

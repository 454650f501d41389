import { taggingCommands } from '../../model/required-tag.ts';
import { whyKept } from '../keep.ts';
import type { Hold } from './hold.ts';

/** Unlike a keep tag, this may be nobody's choice, so it has a reason and an alert of its own. */
export const missingTag: Hold = ({ spec: scope }, { settings }, left) => {
  const { requireTag } = settings;
  const untagged = left.filter((resource) => whyKept(resource, settings) === 'missing-tag');
  if (!requireTag || untagged.length === 0 || !left.every((resource) => whyKept(resource, settings))) return undefined;
  return {
    reason: 'missing-tag',
    detail: `all that is left is kept: --require-tag asks for ${requireTag}, and ${untagged[0]?.id}${untagged.length > 1 ? ` and ${untagged.length - 1} more lack` : ' lacks'} it`,
    cure: "If they are yours to delete, give them that tag, and passes go on to delete them. Do not add it to a running cluster's resourceTags: Karpenter would replace every node.",
    commands: taggingCommands(requireTag, scope.region, untagged),
  };
};

import { partition } from '@aws-sdk/core/client';

/** The regions that every account has. The list is closed: each region opened since March 2019 is opt-in. */
const ALWAYS_ENABLED =
  /^(us-(east|west)-[12]|ca-central-1|sa-east-1|eu-(west-[123]|central-1|north-1)|ap-(south-1|northeast-[123]|southeast-[12]))$/;

/** As in an ARN: aws, aws-cn, aws-us-gov, aws-eusc and so on. A name that the SDK cannot place is in `aws`. */
export const partitionOf = (region: string): string => partition(region).name;

/** The region in which the Tagging API lists this partition's global things, such as Route 53's zones. */
export const globalRegionOf = (region: string): string =>
  // Every partition has this field, which the SDK's own endpoint rules use. Its type leaves it out.
  (partition(region) as ReturnType<typeof partition> & { implicitGlobalRegion: string }).implicitGlobalRegion;

/** Whether an account has this region only if someone enabled it. */
export const isOptIn = (region: string): boolean => partitionOf(region) === 'aws' && !ALWAYS_ENABLED.test(region);

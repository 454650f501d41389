/** One of `doctor`'s findings. `warn` is for what could not be checked, or is missing but not needed yet. */
export interface Check {
  area: string;
  name: string;
  status: 'ok' | 'warn' | 'fail';
  detail?: string;
  cure?: string;
  commands?: string[];
}

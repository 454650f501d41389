/** Earlier releases, each built from git history with the libraries that it locked, and kept in .tools/. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { tempDir } from './children.ts';
import { ROOT } from './tools.ts';

/** Their commits, oldest first. */
export const RELEASES = ['0c2eb82', '5462102', 'f881ed0'];

function build(commit, folder) {
  console.error(`Building ${commit} into ${folder}. That needs a clone with its history.`);
  const source = tempDir('release');
  const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, stdio: 'pipe' });
  run(ROOT, 'git', 'archive', '--output', join(source, 'source.tar'), commit);
  run(source, 'tar', '-xf', 'source.tar');
  // Its `prepare` script builds dist/.
  run(source, 'npm', 'ci', '--include=dev', '--prefer-offline', '--no-audit', '--no-fund');
  mkdirSync(join(ROOT, '.tools'), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  for (const path of ['package.json', 'dist', 'chart']) {
    cpSync(join(source, path), join(draft, path), { recursive: true });
  }
  renameSync(draft, folder);
}

/** Its command, and its ClusterRecord CRD. */
export function released(commit = RELEASES[0]) {
  const folder = join(ROOT, '.tools', `release-${commit}`);
  if (!existsSync(folder)) build(commit, folder);
  return {
    command: join(folder, 'dist/karpenter-reaper.js'),
    crd: parse(readFileSync(join(folder, 'chart/crds/clusterrecords.yaml'), 'utf8')),
  };
}

/** The ways to ask an API server about all objects of one kind. */
import { createInterface } from 'node:readline';
import { Failure } from '../../model/failure.ts';
import { SECOND } from '../../model/values.ts';
import type { KubeApi, ObjectMeta, Request } from '../transport/api.ts';

/** A page is parsed whole before it is cut down, and a HostedCluster has about 17 KB. */
const OBJECTS_A_PAGE = 200;

export interface Stored {
  metadata: ObjectMeta;
}

/** A custom resource's version is etcd's revision: one counter for all kinds, which each write raises by one. */
export interface Entry<T> {
  version: number;
  item: T;
}

/** The objects by their UID, as etcd held them at one version. */
export interface Listing<T> {
  entries: Map<string, Entry<T>>;
  version: number;
}

/** With no object it is a bookmark, which says that every change up to its version has been sent. */
export interface Change<T> {
  version: number;
  object?: { uid: string; item: T; isGone: boolean };
}

type WatchEvent<Raw> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: Raw }
  | { type: 'ERROR'; object: { code?: number; message?: string } };

/** The server no longer has the changes that a watch asked for. It has those after `oldest`, if it says. */
export class Expired extends Failure {
  constructor(readonly oldest: number | undefined) {
    super('unavailable', 'the API server no longer has the changes that the watch needs', { code: 'Expired' });
  }
}

export function apply<T>(listing: Listing<T>, { version, object }: Change<T>): void {
  listing.version = version;
  if (object?.isGone) listing.entries.delete(object.uid);
  else if (object) listing.entries.set(object.uid, { version, item: object.item });
}

export const hasSameObjects = <T>({ entries: these }: Listing<T>, { entries: those }: Listing<T>): boolean =>
  these.size === those.size && [...these].every(([uid, { version }]) => those.get(uid)?.version === version);

export class Collection<T, Raw extends Stored = never> {
  constructor(
    readonly api: KubeApi,
    private readonly request: Request,
    private readonly slim: (raw: Raw) => T,
  ) {}

  /** A consistent list: etcd's present state, whatever the API server's cache has. */
  async list(signal: AbortSignal): Promise<Listing<T>> {
    const query = { ...this.request.query, limit: String(OBJECTS_A_PAGE) };
    const entryOf = (raw: Raw): [string, Entry<T>] => [
      raw.metadata.uid,
      { version: Number(raw.metadata.resourceVersion), item: this.slim(raw) },
    ];
    const { items, version } = await this.api.list({ ...this.request, query }, entryOf, signal);
    return { entries: new Map(items), version: Number(version) };
  }

  /** etcd's present version, from a consistent list that can match only one key. No object has that name. */
  async presentVersion(signal: AbortSignal): Promise<number> {
    const query = { fieldSelector: 'metadata.name=-' };
    const path = this.request.path.replace(/\/(hosted\w+)$/, '/namespaces/default/$1');
    return Number((await this.api.page({ ...this.request, path, query }, undefined, signal)).version);
  }

  /** Every change after the version `from`, in order, until the server ends the watch after `duration`. */
  async *watch(from: number, duration: number, signal: AbortSignal): AsyncGenerator<Change<T>> {
    const query = {
      ...this.request.query,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: String(from),
      timeoutSeconds: String(duration / SECOND),
    };
    const what = this.request.what.replace(/^list/, 'watch');
    const response = await this.api.open({ ...this.request, what, query }, signal);
    // An error that comes after the loop has ended would otherwise end the process.
    const lines = createInterface({ input: response }).on('error', () => undefined);
    try {
      for await (const line of lines) {
        const { type, object: raw } = JSON.parse(line) as WatchEvent<Raw>;
        if (type === 'ERROR') {
          if (raw.code === 410) throw new Expired(Number(/\((\d+)\)$/.exec(raw.message ?? '')?.[1]) || undefined);
          throw new Failure('unavailable', `the watch was ended by the server: ${raw.message ?? raw.code}`);
        }
        const { uid, resourceVersion } = raw.metadata;
        const object = type === 'BOOKMARK' ? undefined : { uid, item: this.slim(raw), isGone: type === 'DELETED' };
        yield { version: Number(resourceVersion), object };
      }
    } finally {
      response.destroy();
    }
  }
}

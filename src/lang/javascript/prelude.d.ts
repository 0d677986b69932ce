// The built-in types, as far as following elements and callbacks through them needs.
// A name or member that is not declared here is still external: it only has no type.

export class Object {
  hasOwnProperty(key): boolean;
  toString(): string;
  static keys(object): string[];
  static values<T>(object: Record<string, T>): T[];
  static entries<T>(object: Record<string, T>): [string, T][];
  static fromEntries<T>(entries: Iterable<[string, T]>): Record<string, T>;
}

export class Number {
  toFixed(digits?): string;
}

export class Boolean {}

export class String implements Iterable<string> {
  [index: number]: string;
  at(index): string;
  charAt(index): string;
  concat(...parts): string;
  normalize(form?): string;
  padEnd(length, filler?): string;
  padStart(length, filler?): string;
  repeat(count): string;
  replace(pattern, replacement: string | ((match: string) => string)): string;
  replaceAll(pattern, replacement: string | ((match: string) => string)): string;
  slice(start?, end?): string;
  split(separator, limit?): string[];
  substr(start, length?): string;
  substring(start, end?): string;
  toLowerCase(): string;
  toUpperCase(): string;
  trim(): string;
  trimEnd(): string;
  trimStart(): string;
}

export interface Iterable<T> {
  [Symbol.iterator](): Iterator<T>;
}

export interface Iterator<T> extends Iterable<T> {
  next(value?): IteratorResult<T>;
}

export interface IteratorResult<T> {
  value: T;
}

export type IterableIterator<T> = Iterator<T>;
export type Generator<T> = Iterator<T>;
export type AsyncIterable<T> = Iterable<T>;
export type AsyncIterator<T> = Iterator<T>;
export type AsyncIterableIterator<T> = Iterator<T>;
export type AsyncGenerator<T> = Iterator<T>;

export class Array<T> implements Iterable<T> {
  [index: number]: T;
  static from<A>(items: Iterable<A>): A[];
  static from<A, B>(items: Iterable<A>, convert: (item: A) => B): B[];
  static of<A>(...items: A[]): A[];
  at(index): T;
  concat<A>(...items: (A | A[])[]): (T | A)[];
  entries(): Iterator<[number, T]>;
  every(test: (item: T) => any): boolean;
  fill(item: T, start?, end?): T[];
  filter(test: (item: T) => any): T[];
  find(test: (item: T) => any): T;
  findIndex(test: (item: T) => any): number;
  findLast(test: (item: T) => any): T;
  findLastIndex(test: (item: T) => any): number;
  flatMap<A>(convert: (item: T) => A | A[]): A[];
  forEach(visit: (item: T) => void): void;
  join(separator?): string;
  map<A>(convert: (item: T) => A): A[];
  pop(): T;
  push(...items: T[]): number;
  reduce<A>(fold: (total: A, item: T) => A, start?: A): A;
  reduceRight<A>(fold: (total: A, item: T) => A, start?: A): A;
  reverse(): T[];
  shift(): T;
  slice(start?, end?): T[];
  some(test: (item: T) => any): boolean;
  sort(compare?: (left: T, right: T) => number): T[];
  splice(start, count?, ...items: T[]): T[];
  toReversed(): T[];
  toSorted(compare?: (left: T, right: T) => number): T[];
  unshift(...items: T[]): number;
  values(): Iterator<T>;
}

export type ReadonlyArray<T> = T[];
export type ArrayLike<T> = T[];

export class Set<T> implements Iterable<T> {
  constructor(items?: Iterable<T>);
  add(item: T): this;
  entries(): Iterator<[T, T]>;
  forEach(visit: (item: T) => void): void;
  keys(): Iterator<T>;
  values(): Iterator<T>;
}

export type ReadonlySet<T> = Set<T>;

export class Map<K, V> implements Iterable<[K, V]> {
  constructor(entries?: Iterable<[K, V]>);
  entries(): Iterator<[K, V]>;
  forEach(visit: (value: V, key: K) => void): void;
  get(key): V;
  keys(): Iterator<K>;
  set(key: K, value: V): this;
  values(): Iterator<V>;
}

export type ReadonlyMap<K, V> = Map<K, V>;

export class WeakMap<K, V> {
  get(key): V;
  set(key: K, value: V): this;
}

export class WeakRef<T> {
  constructor(target: T);
  deref(): T;
}

export class Promise<T> {
  constructor(run: (resolve: (value: T) => void, reject: (reason) => void) => void);
  static all<A>(promises: Iterable<A | Promise<A>>): Promise<A[]>;
  static any<A>(promises: Iterable<A | Promise<A>>): Promise<A>;
  static race<A>(promises: Iterable<A | Promise<A>>): Promise<A>;
  static resolve<A>(value?: A | Promise<A>): Promise<A>;
  catch<A>(recover: (reason) => A | Promise<A>): Promise<T | A>;
  finally(clean: () => void): Promise<T>;
  then<A>(proceed: (value: T) => A | Promise<A>, recover?: (reason) => A | Promise<A>): Promise<A>;
}

export type PromiseLike<T> = Promise<T>;

export interface Record<K, V> {
  [key: string]: V;
}

export type Awaited<T> = T;
export type Exclude<T, Others> = T;
export type Extract<T, Kept> = T;
export type NoInfer<T> = T;
export type NonNullable<T> = T;
export type Omit<T, Keys> = T;
export type Partial<T> = T;
export type Pick<T, Keys> = T;
export type Readonly<T> = T;
export type Required<T> = T;
export type Capitalize<T> = string;
export type Lowercase<T> = string;
export type Uncapitalize<T> = string;
export type Uppercase<T> = string;
export type PropertyKey = string;
export type ConstructorParameters<T> = any;
export type InstanceType<T> = any;
export type Parameters<T> = any;
export type ReturnType<T> = any;
export type ThisType<T> = any;

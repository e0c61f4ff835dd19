// Arguments may come from plain JavaScript, so each is checked before it is encoded.

/** The error for an argument that is not what it should be. */
export function wrong(name: string, expected: string, value: unknown): TypeError {
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  const plain = typeof value === "string" ? JSON.stringify(value) : undefined;
  const found = plain ?? (Object(value) === value ? `of the type ${kind}` : String(value));
  return new TypeError(`${name} is ${found}; expected ${expected}`);
}

export function text(name: string, value: unknown): string {
  if (typeof value !== "string") throw wrong(name, "a string", value);
  return value;
}

export function number(name: string, value: unknown): number {
  if (typeof value !== "number") throw wrong(name, "a number", value);
  return value;
}

export function whole(name: string, value: unknown, least = 0, most = 2 ** 32 - 1): number {
  if (typeof value !== "number" || !Number.isInteger(value) || value < least || value > most) {
    throw wrong(name, `a whole number from ${least} to ${most}`, value);
  }
  return value;
}

export function flag(name: string, value: unknown = false): boolean {
  if (typeof value !== "boolean") throw wrong(name, "true or false", value);
  return value;
}

export function bytes(name: string, value: unknown): Uint8Array {
  if (ArrayBuffer.isView(value)) {
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  // Unlike `instanceof`, this knows a buffer from another frame.
  if (Object.prototype.toString.call(value) === "[object ArrayBuffer]") {
    return new Uint8Array(value as ArrayBuffer);
  }
  throw wrong(name, "a Uint8Array or an ArrayBuffer", value);
}

/** Any iterable but a string, whose letters would pass for ids. */
export function array(name: string, value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  if (typeof value !== "object" || value === null || !(Symbol.iterator in value)) {
    throw wrong(name, "an array", value);
  }
  return Array.from(value as Iterable<unknown>);
}

export function object(name: string, value: unknown): Record<string, unknown> {
  if (typeof value !== "object" || value === null || Symbol.iterator in value) {
    throw wrong(name, "an object", value);
  }
  return value as Record<string, unknown>;
}

/** An object with no keys but these, so that a misspelt filter is never ignored. */
export function fields(name: string, value: unknown, known: string[]): Record<string, unknown> {
  const all = object(name, value);
  const stray = Object.keys(all).find((key) => !known.includes(key));
  if (stray !== undefined) throw wrong(`a key of ${name}`, `one of ${known.join(", ")}`, stray);
  return all;
}

const UTF8 = new TextEncoder();

/** Writes a call's arguments, as `Arguments` in `wasm/call.rs` reads them. */
export class Encoder {
  buffer = new Uint8Array(1024);
  private view = new DataView(this.buffer.buffer);
  length = 0;

  /** Makes room for so many bytes, and says where they start. */
  private advance(more: number): number {
    const start = this.length;
    if (start + more > this.buffer.length) {
      const larger = new Uint8Array(2 * (start + more));
      larger.set(this.buffer);
      this.buffer = larger;
      this.view = new DataView(larger.buffer);
    }
    this.length += more;
    return start;
  }

  word(value: number): this {
    const at = this.advance(4);
    this.view.setUint32(at, value, true);
    return this;
  }

  float(value: number): this {
    const at = this.advance(4);
    this.view.setFloat32(at, value, true);
    return this;
  }

  flag(value: boolean): this {
    return this.word(value ? 1 : 0);
  }

  /** Writes whether a value follows. */
  has<T>(value: T | undefined): value is T {
    this.flag(value !== undefined);
    return value !== undefined;
  }

  bytes(value: Uint8Array): this {
    const start = this.word(value.length).advance(value.length);
    this.buffer.set(value, start);
    return this;
  }

  text(value: string): this {
    // For the usual id, in ASCII, a call of TextEncoder would take longer than all the rest.
    const before = this.length;
    const start = this.word(value.length).advance(value.length);
    const { buffer } = this;
    let bits = 0;
    for (let at = 0; at < value.length; at++) bits |= buffer[start + at] = value.charCodeAt(at);
    if (bits < 128) return this;
    this.length = before;
    return this.bytes(UTF8.encode(value));
  }
}

// Reads the named, compressed blocks that src/report/page.cpp puts into a page.

const utf8 = new TextDecoder();

export async function readBlock(name: string): Promise<Uint8Array> {
  const encoded = document.getElementById(`block:${name}`)?.textContent;
  if (!encoded) throw new Error(`its data block "${name}" is missing`);
  const binary = atob(encoded);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const source = new ReadableStream<BufferSource>({
    start(controller) {
      controller.enqueue(packed);
      controller.close();
    },
  });
  return new Uint8Array(
    await new Response(source.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer(),
  );
}

export async function readJson<Shape>(name: string): Promise<Shape> {
  return JSON.parse(utf8.decode(await readBlock(name))) as Shape;
}

async function readColumn(name: string): Promise<number[]> {
  const reader = new ByteReader(await readBlock(name));
  const values: number[] = [];
  while (!reader.done) values.push(reader.number());
  return values;
}

/** The columns `table.NAME`, by name. */
export async function readColumns<Name extends string>(
  table: string,
  names: readonly Name[],
): Promise<Record<Name, number[]>> {
  const entries = await Promise.all(names.map(async (name) => [name, await readColumn(`${table}.${name}`)]));
  return Object.fromEntries(entries) as Record<Name, number[]>;
}

export class ByteReader {
  constructor(
    private readonly bytes: Uint8Array,
    public position = 0,
  ) {}

  get done(): boolean {
    return this.position >= this.bytes.length;
  }

  /** LEB128. It multiplies, because a shift would stop at 32 bits. */
  number(): number {
    let value = 0;
    for (let weight = 1; !this.done; weight *= 128) {
      const byte = this.bytes[this.position++];
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) break;
    }
    return value;
  }

  text(): string {
    const length = this.number();
    this.position += length;
    return utf8.decode(this.bytes.subarray(this.position - length, this.position));
  }
}

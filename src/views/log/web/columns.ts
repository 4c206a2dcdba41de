// Reads the values that outputs/html_columns.cpp packs.
import { ByteReader } from "@report/blocks";

/** NaN where nothing was logged. Empty if nothing ever was. */
export type Values = Float32Array;

const signed = (zigzag: number) => (zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2);

const SIGN_BIT = 2 ** 31;
const NAN_BITS = 0x7fc00000;

export class ColumnReader extends ByteReader {
  constructor(
    bytes: Uint8Array,
    private readonly droppedBits: number,
  ) {
    super(bytes);
  }

  integers(): Float64Array {
    const values = new Float64Array(this.number());
    for (let i = 0, value = 0; i < values.length; i++) values[i] = value += signed(this.number());
    return values;
  }

  values(): Values {
    const bits = new Uint32Array(this.number());
    const weight = 2 ** this.droppedBits;
    for (let i = 0, code = 0; i < bits.length; i++) {
      const number = this.number();
      if (number > 0) code += signed(number - 1);
      bits[i] = number > 0 ? Math.abs(code) * weight + (code < 0 ? SIGN_BIT : 0) : NAN_BITS;
    }
    return new Float32Array(bits.buffer);
  }
}

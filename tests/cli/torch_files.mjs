// Writes what torch.save writes, sharing no code with the reader or the demo.
import zlib from 'node:zlib';

const bytes = (...parts) => Buffer.concat(parts.flat(Infinity).map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : part)));
const u16 = (number) => Buffer.from(Uint16Array.of(number).buffer);
const u32 = (number) => Buffer.from(Uint32Array.of(number).buffer);

/** A class or function, a call of one, and a tensor's storage. */
export const name = (full) => ({ pickled: () => `c${full.replace(/\.(?=[^.]*$)/, '\n')}\n` });
export const call = (full, ...args) => ({ pickled: (storages) => [name(full).pickled(), '(', args.map((one) => pickle(one, storages)), 'tR'] });
export const storage = (type, data) => ({
  pickled: (storages) => ['(', pickle('storage'), name(type).pickled(), pickle(String(storages.push(data) - 1)), pickle('npu:0'), pickle(data.length), 'tQ'],
});

function pickle(value, storages) {
  if (value === null) return 'N';
  if (typeof value === 'boolean') return value ? '\x88' : '\x89';
  if (typeof value === 'number') return ['J', u32(value)];
  if (typeof value === 'string') return ['X', u32(value.length), value];
  if (Array.isArray(value)) return ['(', value.map((one) => pickle(one, storages)), 't'];
  return value.pickled?.(storages) ?? ['}(', Object.entries(value).flat().map((one) => pickle(one, storages)), 'u'];
}

/** An int64 tensor of nested arrays. */
export function tensor(values) {
  const shape = [];
  for (let level = values; Array.isArray(level); level = level[0]) shape.push(level.length);
  const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
  const data = BigInt64Array.from(values.flat(Infinity), BigInt);
  return call('torch._utils._rebuild_tensor_v2', storage('torch.LongStorage', data), 0, shape, strides, false, call('collections.OrderedDict'));
}

function zip(entries) {
  const files = [];
  const directory = [];
  for (const [entry, data] of entries) {
    const checksum = zlib.gzipSync(data, { level: 0 }).subarray(-8, -4);
    const header = [u16(20), Buffer.alloc(8), checksum, u32(data.length), u32(data.length), u16(entry.length), u16(0)];
    directory.push('PK\x01\x02', u16(20), header, Buffer.alloc(10), u32(bytes(files).length), entry);
    files.push('PK\x03\x04', header, entry, data);
  }
  const count = u16(entries.length);
  return bytes(files, directory, 'PK\x05\x06', u32(0), count, count, u32(bytes(directory).length), u32(bytes(files).length), u16(0));
}

export function torchSave(value, byteorder = 'little') {
  const storages = [];
  const pickled = bytes('\x80\x02', pickle(value, storages), '.');
  const data = storages.map((one, key) => [`archive/data/${key}`, Buffer.from(one.buffer)]);
  return zip([['archive/data.pkl', pickled], ['archive/byteorder', bytes(byteorder)], ...data]);
}

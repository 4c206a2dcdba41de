/** Numbers, of which the one with the least key comes out first. */
export class MinHeap {
  private readonly keys: number[] = [];
  private readonly items: number[] = [];
  size = 0;

  get leastKey(): number {
    return this.size > 0 ? this.keys[0] : Infinity;
  }

  push(item: number, key: number): void {
    let at = this.size++;
    for (let parent = (at - 1) >> 1; at > 0 && this.keys[parent] > key; parent = (at - 1) >> 1) {
      this.put(at, this.items[parent], this.keys[parent]);
      at = parent;
    }
    this.put(at, item, key);
  }

  pop(): number {
    const { keys, items } = this;
    const [least, last] = [items[0], --this.size];
    let at = 0;
    for (let child = 1; child < last; child = 2 * at + 1) {
      if (child + 1 < last && keys[child + 1] < keys[child]) child++;
      if (keys[child] >= keys[last]) break;
      this.put(at, items[child], keys[child]);
      at = child;
    }
    this.put(at, items[last], keys[last]);
    return least;
  }

  private put(at: number, item: number, key: number): void {
    this.items[at] = item;
    this.keys[at] = key;
  }
}

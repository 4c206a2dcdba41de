/** Draws a chart at most once a frame, and marks its node as busy until it shows its final state. */
export class Frames {
  private isPending = false;

  constructor(
    private readonly node: HTMLElement,
    private readonly draw: () => void,
  ) {}

  request(): void {
    this.node.setAttribute("aria-busy", "true");
    if (this.isPending) return;
    this.isPending = true;
    requestAnimationFrame(() => {
      this.isPending = false;
      this.draw();
    });
  }

  /** To call after each drawing. `isWaiting` if it lacks data that is on its way. */
  drawn(isWaiting: boolean): void {
    this.node.setAttribute("aria-busy", String(this.isPending || isWaiting));
  }
}

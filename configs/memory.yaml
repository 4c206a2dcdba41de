# preset=memory: each rank's peak of device memory, and who holds it.
memory:
  parser:
    type: memory
  visualizer:
    type: memory_html

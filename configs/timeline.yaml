# preset=timeline: the Gantt chart of a run's stages, from MSTX, Torch Profiler or NVTX captures.
timeline:
  parser:
    type: auto
  visualizer:
    type: html

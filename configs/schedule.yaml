# preset=schedule: measured and simulated pipeline-parallel schedules, and their bubbles.
schedule:
  parser:
    type: auto
  visualizer:
    type: html

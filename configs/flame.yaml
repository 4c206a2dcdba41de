# preset=flame: where the host's time goes, from py-spy samples or the host events of traces.
flame:
  parser:
    type: auto
  visualizer:
    type: html

# preset=heatmap: the load of each MoE expert, from msprobe or SGLang dumps.
heatmap:
  parser:
    type: gmm
  visualizer:
    type: gmm_heatmap

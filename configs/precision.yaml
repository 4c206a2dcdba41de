# preset=precision: the first overflow in msprobe dumps, and the first divergence from a baseline.
precision:
  parser:
    type: msprobe

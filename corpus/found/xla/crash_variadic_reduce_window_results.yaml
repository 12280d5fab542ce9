version: 1
title: reduce_window over two operands, whose results are split along different dimensions
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: crash}

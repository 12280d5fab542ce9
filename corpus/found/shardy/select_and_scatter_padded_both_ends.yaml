version: 1
title: select_and_scatter with a window padded at both ends and a split result
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, from: 0.12.2, verdict: wrong-result}
  - {target: shardy, to: 0.11.1, verdict: inconclusive}

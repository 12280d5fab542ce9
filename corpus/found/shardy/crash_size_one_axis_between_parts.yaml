version: 1
title: An axis of size 1 between two parts of another
source: a campaign on shardy 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, verdict: crash}

version: 1
title: Axes travel forward, backward and sideways
expect:
  - target: engine
    verdict: agree
    shardings:
      arg1: '[{"x"}, {"y"}]'

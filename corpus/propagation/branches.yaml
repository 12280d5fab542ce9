version: 1
title: Axes cross both arms of a branch
expect:
  - target: engine
    verdict: agree
    shardings:
      arg1: '[{"x"}, {}]'
      arg2: '[{"x"}, {}]'

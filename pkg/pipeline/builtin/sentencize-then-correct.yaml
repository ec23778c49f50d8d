# The corrector weighs every sentence itself. The detector then judges the original and the result.
name: sentencize-then-correct
stages:
  - stage: sentencize
  - stage: correct
    scope: all
  - stage: detect
  - stage: patterns
    fuse: true
  - stage: recheck

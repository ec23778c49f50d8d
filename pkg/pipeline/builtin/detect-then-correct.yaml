# Finds what is false, corrects only that, and checks the corrected text.
name: detect-then-correct
stages:
  - stage: sentencize
  - stage: detect
  - stage: patterns
    fuse: true
  - stage: correct
    when: verdict == "hallucinated"
  - stage: recheck
    when: corrected != response

# Checks the answer as a graph of triples, corrects the flagged ones, and checks the corrected text.
name: grapheval
stages:
  - stage: sentencize
  - stage: grapheval
  - stage: graphcorrect
    when: verdict == "hallucinated"
  - stage: recheck
    when: corrected != response

# Model-written.
instruction: >-
  A proofreader corrects every error of spelling, grammar and punctuation in each sentence, and changes nothing else.
  A sentence with no error is copied exactly.
question: "Original: {text}\nCorrected:"
order: "Fix the grammar of this sentence: {text}"
examples:
  - text: Last summer we visit many old church, it were realy intresting.
    answer: Last summer we visited many old churches; it was really interesting.
  - text: The box of old letters were found under stairs.
    answer: The box of old letters was found under the stairs.
  - text: Prof. Adeyemi will summarise the favourable results, i.e. those from the second cohort.
    answer: Prof. Adeyemi will summarise the favourable results, i.e. those from the second cohort.
  - text: In other hand people who dont has a job is depend from there family.
    answer: On the other hand, people who don't have a job depend on their family.
  - text: on monday i am going to explain you why its so importent for for our town
    answer: On Monday I am going to explain to you why it's so important for our town.
  - text: Just grep the logs, then redeploy the sidecar if it's still flaky.
    answer: Just grep the logs, then redeploy the sidecar if it's still flaky.
  - text: However the student should to know many informations, because every thing change fastly in nowadays.
    answer: However, the student should know a lot of information, because everything changes fast nowadays.
  - text: She has wrote to the bank, but they asked her wait a other week.
    answer: She has written to the bank, but they asked her to wait another week.
  - text: If person want became more healthier he need do a exercise everyday.
    answer: If a person wants to become healthier, he needs to exercise every day.

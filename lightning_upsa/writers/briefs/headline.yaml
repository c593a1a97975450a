# Model-written. The note is the number of words.
instruction: >-
  Each text gets a news headline that gives its main point, in the text's own words and with no more words than it is
  allowed.
question: "Text: {text}\nHeadline in at most {note} words:"
order: "Write a headline of at most {note} words for this: {text}"
examples:
  - text: The transport ministry said on Thursday that it would not raise rail fares next year, despite a sharp increase in the cost of electricity.
    note: 8
    answer: Transport ministry will not raise rail fares
  - text: chilean share prices closed #.# percent lower tuesday as investors sold mining stocks after a drop in copper prices, dealers said.
    note: 10
    answer: chilean shares close #.# percent lower on copper prices
  - text: at least ## people were killed and dozens were injured when a ferry sank off the southern coast of tanzania early sunday, police said.
    note: 10
    answer: at least ## killed as ferry sinks off tanzania
  - text: We had hoped for a quiet month. Then a burst pipe flooded the Derby workshop and ruined both lathes. Production has stopped until replacements arrive in June.
    note: 6
    answer: Burst pipe floods Derby workshop
  - text: the prime minister of norway will pay an official visit to vietnam next week to discuss trade and fishing, the foreign ministry announced here monday.
    note: 10
    answer: norwegian pm to visit vietnam for talks on trade
  - text: The European Union on Friday urged both sides in the border dispute to resume peace talks, warning that further fighting would put aid at risk.
    note: 10
    answer: EU urges both sides to resume border peace talks

# Model-written. The note is the number of words.
instruction: >-
  Each text is summarized in one short sentence that gives its main point. The summary is true to the text, uses the
  text's own words, and never has more words than it is allowed.
question: "Text: {text}\nSummary in at most {note} words:"
order: "Summarize this in at most {note} words: {text}"
examples:
  - text: The transport ministry said on Thursday that it would not raise rail fares next year, despite a sharp increase in the cost of electricity.
    note: 8
    answer: The ministry will not raise rail fares.
  - text: We had hoped for a quiet month. Orders were steady, and two new people joined the team. Then, on the 9th, a burst pipe flooded the Derby workshop and ruined both lathes. Production has stopped until replacements arrive in June. Customers have been told.
    note: 25
    answer: A burst pipe flooded the Derby workshop and ruined both lathes, so production has stopped until replacements arrive in June.
  - text: Visitors who come by car should never leave bags or coats on the seats while they are walking in the forest.
    note: 6
    answer: Never leave bags in your car.
  - text: Researchers in Uppsala who followed 3,000 office workers for a decade have reported that those who cycled to work took far fewer days of sick leave.
    note: 10
    answer: Office workers who cycled to work took fewer sick days.
  - text: the prime minister of norway will pay an official visit to vietnam next week to discuss trade and fishing, the foreign ministry announced here monday.
    note: 10
    answer: norway's prime minister will visit vietnam to discuss trade.
  - text: I bought these boots for a walking holiday. They arrived quickly and look smart. But the soles came off after only three days, and the shop refused a refund. My old pair lasted years. I would not buy them again.
    note: 16
    answer: The soles of the boots came off after three days, and the shop refused a refund.

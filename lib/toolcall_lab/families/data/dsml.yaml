about: DeepSeek V3.2 and V4, in their markup language. V4 names the outer tag tool_calls.
signs: [["<｜Assistant｜>", "｜DSML｜"]]
ends: ["<｜end▁of▁sentence｜>"]
markup: ["｜DSML｜"]
calls:
  before: "<｜DSML｜function_calls>\n"
  after: "</｜DSML｜function_calls>"
  form: "<｜DSML｜invoke name=\"NAME\">\nARGUMENTS</｜DSML｜invoke>\n"
  pair: "<｜DSML｜parameter name=\"KEY\" string=\"IS_TEXT\">VALUE</｜DSML｜parameter>\n"
reads:
  markers: ['<(?:｜DSML｜ ?)?(?:function|tool)_calls>', '<｜DSML｜ ?calls>']
  heads: ['<(?:｜DSML｜ ?)?invoke name=LABEL>']
  pairs:
    - {opens: '<(?:｜DSML｜ ?)?parameter name=LABEL string="true">', closes: '</(?:｜DSML｜ ?)?parameter>', is_text: true}
    - {opens: '<(?:｜DSML｜ ?)?parameter name=LABEL(?: string="false")?>', closes: '</(?:｜DSML｜ ?)?parameter>'}
  tails: ['</(?:｜DSML｜ ?)?(?:invoke|(?:function_|tool_)?calls)>']
reasoning: {opens: "<think>", closes: "</think>", switch: thinking}

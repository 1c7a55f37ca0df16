import toolcall_lab as lab


def test_the_raw_style_that_jinja_implies_goes_with_the_template():
    jinja = lab.Setup("model", template="a.jinja")
    assert (jinja.agent, jinja.but(wording="always-call").agent) == ("raw", "raw")
    assert jinja.but(template="chatml") == lab.Setup("model", template="chatml")
    assert jinja.but(label="again").but(template=None).agent == "chat"
    assert lab.Setup("model", template="a.jinja", agent="raw").but(template="chatml").agent == "raw"

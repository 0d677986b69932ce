use super::*;

fn parse(text: &str) -> Result<Config> {
    Config::parse("config.json".into(), text.to_owned())
}

fn error(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

#[test]
fn comments_and_trailing_commas_are_allowed_and_other_keys_keep_their_defaults() {
    let config = parse("// ours\n{\"indexing\": {\"riskInterprocedural\": {\"maxDepth\": 3, /* few */},},}").unwrap();
    assert_eq!(config.indexing.risk_interprocedural, RiskInterprocedural { max_depth: 3, ..Default::default() });
    assert_eq!(parse("// nothing yet").unwrap().indexing, Indexing::default());
}

#[test]
fn a_whole_number_may_have_a_point_or_an_exponent() {
    let size = |text: &str| {
        parse(&format!("{{indexing: {{maxFileBytes: {text}}}}}")).map(|config| config.indexing.max_file_bytes).ok()
    };
    assert_eq!(["5.0", "8e6", "5.5", "-1.0"].map(size), [Some(5), Some(8_000_000), None, None]);
}

#[test]
fn an_error_names_the_key_its_line_and_the_nearest_spelling() {
    let cases = [
        ("{\"indexing\": {\n\"exlude\": []}}", "line 2: `indexing.exlude`: unknown key; did you mean `exclude`?"),
        (
            "{\"indexing\": {\"riskRules\": {\"threatModels\": [\n\"local\",\n\"Remote\"]}}}",
            "line 3: `indexing.riskRules.threatModels[1]`: unknown value `Remote`; did you mean `remote`?",
        ),
        (
            "{\"indexing\": {\"maxFileBytes\": -1}}",
            "line 1: `indexing.maxFileBytes`: expected a whole number, 0 or more, found integer `-1`",
        ),
        (
            "{\"retrieval\": {\"graph\": {\"caps\": {\"maxNodes\": 0}}}}",
            "line 1: `retrieval.graph.caps.maxNodes`: expected a whole number, 1 or more, found integer `0`",
        ),
        ("{\"indexing\": []}", "line 1: `indexing`: expected an object in `{}`, found a list"),
        ("{\"indexing\": {},\n\"indexing\": {}}", "line 2: `indexing`: this key is given twice; remove one"),
    ];
    for (text, message) in cases {
        assert_eq!(error(text), format!("config.json, {message}"));
    }
    assert!(error("{\n\n\"indexing\": }").starts_with("config.json, line 3: not valid JSON"));
    assert!(
        error("{\"indexing\": {\"include\": [\"a[\"]}}").contains("`indexing.include[0]`: `a[` is not a valid glob")
    );
}

#[test]
fn each_setting_closes_its_own_gates() {
    let open = |settings: &str, mode| {
        let gating = parse(settings).unwrap().gating(mode);
        [gating.summary_artifacts, gating.flow_artifacts, gating.findings_artifact, gating.interprocedural]
            .map(|gate| gate.enabled)
    };
    let with = |setting: &str| open(&format!("{{indexing: {{riskInterprocedural: {{{setting}}}}}}}"), Mode::Code);
    assert_eq!(with(""), [true; 4]);
    assert_eq!(with("summaryOnly: true"), [true, false, true, true]);
    assert_eq!(with("enabled: false"), [false, false, true, false]);
    assert_eq!(with("emitArtifacts: 'none'"), [false, false, false, true]);
    assert_eq!(open("{analysisPolicy: {risk: {enabled: false}}}", Mode::Code), [false; 4]);
    assert_eq!(open("{}", Mode::Prose), [false; 4]);
}

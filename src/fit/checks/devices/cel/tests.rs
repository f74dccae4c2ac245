use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::cluster::api::Device;

/// `A` and `C` stand for the attributes and the capacity in the driver's own domain.
fn outcome(text: &str) -> String {
    let attributes = json!({
        "model": {"string": "Acme X 9"}, "slot": {"int": 3}, "fast": {"bool": true}, "firmware": {"version": "1.10.2"},
        "other.test/net": {"string": "10.1.2.3"}, "ports": {"ints": [1]},
    });
    let device: Device =
        serde_json::from_value(json!({"attributes": attributes, "capacity": {"memory": {"value": "32Gi"}}}))
            .unwrap();
    let text = text.replace("A.", "device.attributes['d.test'].").replace("C.", "device.capacity['d.test'].");
    let Some(expression) = parse(&text) else { return "unreadable".into() };
    match Evaluator::new(&"d.test".into(), &device, &Patterns::default()).evaluate(&expression) {
        Ok(value) => value.shown().unwrap_or_default().into(),
        Err(Failure::Runtime(text)) => text.into(),
        Err(Failure::Unsupported(_)) => "unsupported".into(),
    }
}

#[test]
fn the_libraries_give_what_kubernetes_does() {
    for text in [
        "device.driver == \"d.test\" && A.slot == 3 && A.fast && !device.allowMultipleAllocations",
        "A.slot + 2 * 3 - 8 / 4 % 3 == 7 && -A.slot < 0x1u && 2.5e0 > 2 && A.slot != '3'",
        "C.memory == quantity('32768Mi') && C.memory.sub(quantity('1Gi')).add(1).isLessThan(C.memory)",
        "quantity('1500m').asApproximateFloat() == 1.5 && !quantity('1m').isInteger() && !isQuantity('x')",
        "A.firmware.compareTo(semver('1.9.0')) == 1 && A.firmware.minor() == 10 && semver('v01.2', true).patch() == 0",
        "cel.bind(m, A.model, 'X' in m.split(' ') && m.substring(5, 6).lowerAscii() == 'x' && m.indexOf('9') == 7)",
        r"A.model.matches(r'^Acme \w') && A.model.findAll('[A-Z]').join('-') == 'A-X' && '\x41\n'.trim() == 'A'",
        "'%s %d'.format(['a', 1]) == 'a 1' && 'a.b'.replace('.', '').charAt(1) == 'b' && size('é') == 1",
        "A.?none.orValue(7) == 7 && A.?slot.hasValue() && !device.attributes[?'x'].?y.hasValue() && !has(A.none)",
        "!('x' in device.capacity) && size(device.attributes['x']) == 0 && 'net' in device.attributes['other.test']",
        "[1, 2, 3].filter(n, n > 1).map(n, n * 2) == [4, 6] && [1, 2].exists_one(n, n == 2) && {'a': 1}.all(k, k == 'a')",
        "[3, 1].min() == 1 && [3, 1].sum() == 4 && [1, 2].isSorted() && sets.intersects([1], [1, 2])",
        "cidr('10.1.0.0/16').containsIP(device.attributes['other.test'].net) && !cidr('::/0').containsIP(ip('1.1.1.1'))",
        "(A.none == 1 || true) && !(url('x') && false) // what fails does not count where the rest decides\n",
        "A.fast ? true : A.none",
    ] {
        assert_eq!(outcome(text), "true", "{text}");
    }
}

#[test]
fn what_the_scheduler_fails_on_is_told_from_what_podfit_lacks() {
    let doubling = (0..25).fold("s".to_owned(), |body, _| format!("cel.bind(s, s + s, {body})"));
    for (text, expected) in [
        ("A.none == 1", "no such key: none"),
        ("true && device.capacity['x'].memory == quantity('1')", "no such key: memory"),
        ("A.model > 1", "no such overload"),
        ("1 / (A.slot - 3) == 1", "division by zero"),
        ("url('x') == 1", "unsupported"),
        ("A.none == 1 || url('x')", "unsupported"),
        ("1 in A.ports", "unsupported"),
        (&format!("cel.bind(s, 'x', {doubling})"), "unsupported"),
        (&"(".repeat(5000), "unreadable"),
        (&["1"; 3000].join("+"), "unreadable"),
        ("A.slot ==", "unreadable"),
    ] {
        assert_eq!(outcome(text), expected, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn an_expression_gives_the_same_in_parentheses(
        text in r#"(A\.(model|slot)|C\.memory|[-+*/%!?:.,(){}<\[\]]|&&|==| in |[0-9]{1,19}u?|'é?'|\.(substring|charAt|split|sum)\(){1,9}"#
    ) {
        let plain = outcome(&text);
        assert!(plain == "unreadable" || plain == outcome(&format!("({text})")));
    }
}

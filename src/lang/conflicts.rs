//! Makes a text with merge markers fit to parse. Bytes are replaced one for one, so positions hold.

/// Both sides of each conflict if `parses` takes them together, which it may not when each opens a bracket.
pub(super) fn resolve_conflicts(text: &str, parses: impl FnOnce(&str) -> bool) -> String {
    let both = without_conflicts(text, true);
    if both == text || parses(&both) { both } else { without_conflicts(text, false) }
}

/// Blanks out the markers and the common ancestor's lines.
pub(super) fn without_conflicts(text: &str, keeps_both_sides: bool) -> String {
    let (mut kept, mut is_in_conflict, mut is_dropped) = (String::with_capacity(text.len()), false, false);
    for line in text.split_inclusive('\n') {
        let is_marker = match line.get(..7) {
            Some("<<<<<<<") => {
                is_in_conflict = true;
                true
            }
            Some(marker @ ("|||||||" | "=======")) if is_in_conflict => {
                is_dropped = marker == "|||||||" || !keeps_both_sides;
                true
            }
            Some(">>>>>>>") => {
                (is_in_conflict, is_dropped) = (false, false);
                true
            }
            _ => false,
        };
        if is_marker || is_dropped {
            kept.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            kept.push_str(line);
        }
    }
    kept
}

//! The variable through which a makefile takes more flags.

use crate::text::Pattern;

pub(super) struct Variable {
    pub(super) name: &'static str,
    /// What the makefile gives it outside conditionals, which a new value must repeat.
    pub(super) value: String,
    /// The makefile sets it with `=`, which beats the environment and yields to the command line.
    pub(super) is_assigned: bool,
}

/// The best of `names` that `makefile` uses: the first that a new value cannot spoil, if any.
pub(super) fn variable(makefile: &str, names: &[&'static str], is_link: bool) -> Option<Variable> {
    let text = makefile.replace("\\\r\n", " ").replace("\\\n", " ");
    // Make's own rules use all the usual names.
    let has_own_recipes = pattern!(r"^\t.*\$[({]\w*(?:CC|CXX|LD|LINK|COMPILE)\w*[)}]").is_match(&text);
    let mut spelt_out = pattern!(r"^\t[@-]*(?:cc|c\+\+|gcc|g\+\+|clang\+*)( .*)").extract_all(&text);
    let has_own_recipes = has_own_recipes
        || spelt_out.any(|rest| {
            if is_link { !rest.contains(" -c") } else { rest.contains(" -c") || rest.contains(".c") }
        });
    let is_used = |name: &str| {
        text.contains(&format!("$({name})"))
            || text.contains(&format!("${{{name}}}"))
            || !has_own_recipes && name != "LIBS"
    };
    let read = names.iter().filter(|name| is_used(name)).map(|name| read(&text, name));
    read.min_by_key(|(_, is_conditional)| *is_conditional).map(|(variable, _)| variable)
}

/// The variable, and whether a value on the command line would lose a conditional part of it.
fn read(text: &str, name: &'static str) -> (Variable, bool) {
    let assignment: &Pattern =
        pattern!(r"^(?:export +)?(?<name>\w+)[ \t]*(?<kind>[:?+]*)=[ \t]*(?<value>[^#]*)");
    let (mut depth, mut is_conditional) = (0_usize, false);
    let (mut values, mut default, mut is_assigned) = (Vec::new(), None, false);
    for line in text.lines().filter(|line| !line.starts_with('\t')).map(str::trim) {
        if pattern!(r"^if(?:n?eq|n?def)\b").is_match(line) {
            depth += 1;
        } else if line.starts_with("endif") {
            depth = depth.saturating_sub(1);
        } else if let Some(found) = assignment.captures(line).filter(|found| found.name("name") == Some(name))
        {
            let (kind, value) =
                (found.name("kind").unwrap_or_default(), found.name("value").unwrap_or_default().trim());
            is_assigned |= !["?", "+"].contains(&kind);
            is_conditional |= depth > 0;
            match kind {
                _ if depth > 0 => {}
                "?" => default = default.or(Some(value)),
                "+" => values.push(value),
                _ => (values, default) = (vec![value], None),
            }
        }
    }
    let kept = default.into_iter().chain(values.into_iter().filter(|_| is_assigned));
    let value = kept.collect::<Vec<_>>().join(" ").replace(&format!("$({name})"), "");
    (Variable { name, value: value.trim().into(), is_assigned }, is_conditional && is_assigned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_value_repeats_what_the_makefile_gives() {
        let text = "LIBS = -lm \\\n -ldl # maths\nLIBS += -lrt\napp: a.o\n\t$(CC) a.o $(LIBS)\n";
        let found = variable(text, &["LDLIBS", "LIBS"], true).unwrap();
        assert_eq!((found.name, found.value.as_str(), found.is_assigned), ("LIBS", "-lm   -ldl -lrt", true));
    }

    #[test]
    fn a_variable_with_conditional_parts_is_left_alone_if_another_serves() {
        let text =
            "CFLAGS = -O2\nifdef X\nCFLAGS += -DX\nendif\na.o:\n\t$(CC) $(CFLAGS) $(CPPFLAGS) -c a.c\n";
        assert_eq!(variable(text, &["CFLAGS", "CPPFLAGS"], false).unwrap().name, "CPPFLAGS");
    }
}

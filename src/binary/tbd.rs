//! Reads Apple's text stubs: YAML for versions 1 to 4, JSON for 5.
//!
//! The versions differ in their keys more than in their shape, so YAML is turned into JSON's tree
//! and one reader knows every spelling. Further libraries in the file are those that the first
//! re-exports; their symbols are folded into it.

use saphyr_parser::{Event, Parser};
use serde_json::Value;

use super::symbols::Allowance;
use super::{Export, Format, Image, Kind, Need, Result, malformed};

const DEEPEST: usize = 16;
const MOST_ARCHITECTURES: usize = 32;

/// The keys that list names, and the prefixes that make symbols of those.
const LISTS: &[(&[&str], &[&str])] = &[
    (
        &[
            "symbols",
            "weak-symbols",
            "weak-def-symbols",
            "thread-local-symbols",
            "global",
            "weak",
            "thread_local",
        ],
        &[""],
    ),
    (&["objc-classes", "objc_class"], &["_OBJC_CLASS_$_", "_OBJC_METACLASS_$_"]),
    (&["objc-eh-types", "objc_eh_type"], &["_OBJC_EHTYPE_$_"]),
    (&["objc-ivars", "objc_ivar"], &["_OBJC_IVAR_$_"]),
];

pub(super) fn is_stub(head: &[u8]) -> bool {
    let has = |key: &str| memchr::memmem::find(head, key.as_bytes()).is_some();
    head.starts_with(b"--- !tapi-tbd")
        || head.starts_with(b"---\narchs:")
        || head.starts_with(b"{")
            && (has("\"tapi_tbd_version\"")
                || has("\"main_library\"")
                || has("\"libraries\"") && has("\"exported_symbols\""))
}

/// The version of a stub's format; `None` for a text that is no stub.
pub(crate) fn stub_format(text: &str) -> Option<u32> {
    let stated = pattern!(r#"!tapi-tbd-v(\d)|^tbd-version: *(\d)|"tapi_tbd_version" *: *(\d)"#).extract(text);
    match stated {
        Some(digit) => digit.parse().ok(),
        None if text.starts_with('{') => Some(5),
        None => text.starts_with("---").then_some(1),
    }
}

pub(super) fn read(data: &[u8]) -> Result<Vec<Image>> {
    let text = String::from_utf8_lossy(data);
    let libraries = if text.starts_with('{') { from_json(&text) } else { from_yaml(&text) };
    let libraries = libraries.map_err(|error| malformed(format!("is a damaged text stub ({error})")))?;
    let Some(main) = libraries.first() else { return Ok(Vec::new()) };
    let is_before_v3 = stub_format(&text) < Some(3);

    let mut archs: Vec<&str> =
        archs_of(main).chain(items(&main["target_info"]).filter_map(|info| arch(&info["target"]))).collect();
    archs.sort_unstable();
    archs.dedup();
    archs.truncate(MOST_ARCHITECTURES);
    archs
        .into_iter()
        .map(|arch| image(&libraries, arch, is_before_v3, &mut Allowance::for_file(data)))
        .collect()
}

fn image(libraries: &[Value], arch: &str, is_before_v3: bool, allowance: &mut Allowance) -> Result<Image> {
    let mut image =
        Image { format: Format::Tbd, kind: Kind::LinkInput, arch: arch.into(), ..Image::default() };
    image.name = libraries.first().and_then(install_name).map(Into::into);
    let minimum = items(&libraries[0]["target_info"]).find(|info| self::arch(&info["target"]) == Some(arch));
    image.minimum_system = minimum.and_then(|info| info["min_deployment"].as_str()?.parse().ok());
    let inlined: rustc_hash::FxHashSet<_> = libraries.iter().filter_map(install_name).collect();

    let keys = [
        "exports",
        "reexports",
        "reexported-libraries",
        "exported_symbols",
        "reexported_symbols",
        "reexported_libraries",
    ];
    let groups = libraries.iter().flat_map(|library| keys.iter().flat_map(|key| items(&library[key])));
    for group in
        groups.filter(|group| archs_of(group).next().is_none() || archs_of(group).any(|own| own == arch))
    {
        for name in ["re-exports", "libraries", "names"].iter().flat_map(|key| strings(&group[key])) {
            if !inlined.contains(name) {
                image.needs.push(Need { name: name.into(), is_reexported: true, ..Need::default() });
            }
        }
        for (part, (keys, prefixes)) in [group, &group["text"], &group["data"]]
            .iter()
            .flat_map(|part| LISTS.iter().map(move |list| (part, list)))
        {
            for name in keys.iter().flat_map(|key| strings(&part[key])) {
                for prefix in *prefixes {
                    // Up to version 2 the name of a class has the symbol's underscore.
                    let name =
                        name.strip_prefix('_').filter(|_| is_before_v3 && !prefix.is_empty()).unwrap_or(name);
                    image
                        .exports
                        .add(&allowance.take(format!("{prefix}{name}").as_bytes())?, Export::default());
                }
            }
        }
    }
    Ok(image)
}

fn install_name(library: &Value) -> Option<&str> {
    library["install-name"].as_str().or(library["install_names"][0]["name"].as_str())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

/// The first part of a target such as `arm64-macos`.
fn arch(target: &Value) -> Option<&str> {
    target.as_str()?.split('-').next()
}

fn archs_of(part: &Value) -> impl Iterator<Item = &str> {
    items(&part["archs"]).chain(items(&part["targets"])).filter_map(arch)
}

fn from_json(text: &str) -> std::result::Result<Vec<Value>, String> {
    let file: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    Ok([&file["main_library"]].into_iter().chain(items(&file["libraries"])).cloned().collect())
}

/// One value for each document.
fn from_yaml(text: &str) -> std::result::Result<Vec<Value>, String> {
    let (mut outer, mut open) = (Vec::new(), Vec::new());
    for event in Parser::new_from_str(text) {
        let value = match event.map_err(|error| error.to_string())?.0 {
            Event::SequenceStart(..) | Event::MappingStart(..) if outer.len() == DEEPEST => {
                return Err("it is nested too deeply".into());
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                outer.push(std::mem::take(&mut open));
                continue;
            }
            Event::Scalar(text, ..) => Value::String(text.into()),
            Event::Alias(_) => Value::Null,
            Event::SequenceEnd => Value::Array(std::mem::replace(&mut open, outer.pop().unwrap_or_default())),
            Event::MappingEnd => {
                let mut parts = std::mem::replace(&mut open, outer.pop().unwrap_or_default()).into_iter();
                std::iter::from_fn(|| Some((parts.next()?.as_str()?.to_owned(), parts.next()?))).collect()
            }
            _ => continue,
        };
        open.push(value);
    }
    Ok(open)
}

#[cfg(test)]
mod tests {
    use crate::binary::describe;

    #[test]
    fn every_version_gives_the_same_library() {
        let old = |tag: &str, class: &str| {
            format!(
                "---{tag}\narchs: [ arm64, x86_64 ]\ninstall-name: /a\nexports:\n  - archs: [ arm64 ]\n    \
                 re-exports: [ /b ]\n    symbols: [ _f ]\n    objc-classes: [ {class} ]\n...\n"
            )
        };
        let v4 = "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos, x86_64-macos ]\ninstall-name: /a\n\
            reexported-libraries:\n  - targets: [ arm64-macos ]\n    libraries: [ /b ]\n\
            exports:\n  - targets: [ arm64-macos ]\n    symbols: [ _f ]\n    objc-classes: [ K ]\n...\n";
        let v5 = r#"{"tapi_tbd_version": 5, "main_library": {"install_names": [{"name": "/a"}],
            "target_info": [{"target": "arm64-macos"}, {"target": "x86_64-macos"}],
            "reexported_libraries": [{"targets": ["arm64-macos"], "names": ["/b"]}],
            "exported_symbols": [{"targets": ["arm64-macos"], "text": {"global": ["_f"]}, "data": {"objc_class": ["K"]}}]}}"#;
        for stub in [&old("", "_K"), &old(" !tapi-tbd-v2", "_K"), &old(" !tapi-tbd-v3", "K"), v4, v5] {
            let images = describe(stub.as_bytes()).unwrap();
            let [arm, intel] = &images[..] else { panic!("two architectures in {stub}") };
            assert_eq!((arm.name.as_deref(), arm.needs[0].name.as_str()), (Some("/a"), "/b"));
            assert_eq!(
                arm.exports.names().collect::<Vec<_>>(),
                ["_f", "_OBJC_CLASS_$_K", "_OBJC_METACLASS_$_K"]
            );
            assert_eq!((intel.arch.as_str(), intel.exports.names().len()), ("x86_64", 0));
        }
    }
}

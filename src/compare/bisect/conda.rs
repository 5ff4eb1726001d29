//! conda's order of versions.
//!
//! A version is `[epoch!]release[+local]`. Its parts, between dots and underscores, are runs of numbers
//! and words, where `dev` < other words < numbers < `post`, and whatever is absent counts as 0.

use std::cmp::Ordering;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Atom {
    Dev,
    Word(String),
    Number(u128),
    Post,
}

pub(super) fn compare(a: &str, b: &str) -> Ordering {
    let atoms = |a: &Vec<Atom>, b: &Vec<Atom>| padded(a, b, &Atom::Number(0), Atom::cmp);
    let parts = |a: &Vec<Vec<Atom>>, b: &Vec<Vec<Atom>>| padded(a, b, &Vec::new(), atoms);
    padded(&parse(a), &parse(b), &Vec::new(), parts)
}

fn padded<T>(a: &[T], b: &[T], zero: &T, compare: impl Fn(&T, &T) -> Ordering) -> Ordering {
    let orders =
        (0..a.len().max(b.len())).map(|at| compare(a.get(at).unwrap_or(zero), b.get(at).unwrap_or(zero)));
    orders.fold(Ordering::Equal, Ordering::then)
}

fn parse(version: &str) -> [Vec<Vec<Atom>>; 3] {
    let version = version.to_ascii_lowercase();
    let (epoch, rest) = version.split_once('!').unwrap_or(("0", &version));
    let (release, local) = rest.split_once('+').unwrap_or((rest, ""));
    [epoch, release, local].map(|section| section.split(['.', '_', '-']).map(atoms).collect())
}

fn atoms(part: &str) -> Vec<Atom> {
    let atom = |run: &str| match run {
        "dev" => Atom::Dev,
        "post" => Atom::Post,
        _ => run.parse().map_or_else(|_| Atom::Word(run.to_owned()), Atom::Number),
    };
    let zero = part.starts_with(|c: char| !c.is_ascii_digit()).then_some(Atom::Number(0));
    zero.into_iter().chain(pattern!(r"(\d+|\D+)").extract_all(part).map(atom)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_conda_documents() {
        let ascending = "0.4 0.4.1.rc 0.4.1 0.5a1 0.5b3 0.5C1 0.5 0.9.6 0.960923 1.0 1.1dev1 1.1a1 1.1.0dev1 \
                         1.1.a1 1.1.0rc1 1.1.0 1.1.0post1 1.1post1 1996.07.12 1!0.4.1 1!3.1.1.6 2!0.4.1";
        for pair in ascending.split(' ').collect::<Vec<_>>().windows(2) {
            assert!(compare(pair[0], pair[1]).is_lt(), "{pair:?}");
        }
        assert!(compare("1.1.dev1", "1.1.0dev1").is_eq() && compare("0.4", "0.4.0").is_eq());
    }
}

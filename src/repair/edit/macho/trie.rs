//! Writes an export trie, each node before its children.
//!
//! ```text
//! node  uleb size, `size` bytes of export, u8 count, `count` × (label, NUL, uleb offset of child)
//! ```

use super::exports::Exports;

#[derive(Default)]
struct Node<'a> {
    export: &'a [u8],
    /// Each with the index of its node.
    edges: Vec<(&'a [u8], usize)>,
}

pub(super) fn encode(exports: &Exports) -> Vec<u8> {
    let nodes = nodes(&exports.iter().map(|(name, export)| (&name[..], &export[..])).collect::<Vec<_>>());
    // An offset's length depends on the offsets before it. They only grow, and so they settle.
    let mut offsets = vec![0; nodes.len()];
    loop {
        let (mut trie, mut is_settled) = (Vec::new(), true);
        for (index, node) in nodes.iter().enumerate() {
            is_settled &= std::mem::replace(&mut offsets[index], trie.len() as u64) == trie.len() as u64;
            push_uleb(&mut trie, node.export.len() as u64);
            trie.extend(node.export);
            // Labels start with different bytes, none of them NUL.
            trie.push(node.edges.len() as u8);
            for (label, child) in &node.edges {
                trie.extend(label.iter().chain(&[0]));
                push_uleb(&mut trie, offsets[*child]);
            }
        }
        if is_settled {
            return trie;
        }
    }
}

/// `sorted` holds names and their exports.
fn nodes<'a>(sorted: &[(&'a [u8], &'a [u8])]) -> Vec<Node<'a>> {
    let mut nodes: Vec<Node> = Vec::new();
    // The names below a node, how many bytes of them lead to it, and its parent with the label from there.
    let mut pending = vec![(sorted, 0, None::<(usize, &[u8])>)];
    while let Some((mut names, depth, edge)) = pending.pop() {
        let (index, mut node) = (nodes.len(), Node::default());
        if let Some((parent, label)) = edge {
            nodes[parent].edges.push((label, index));
        }
        if let [(name, export), rest @ ..] = names
            && name.len() == depth
        {
            (node.export, names) = (export, rest);
        }
        nodes.push(node);
        for group in names.chunk_by(|one, other| one.0[depth] == other.0[depth]).rev() {
            let (first, last) = (&group[0].0[depth..], &group[group.len() - 1].0[depth..]);
            let shared = first.iter().zip(last).take_while(|(one, other)| one == other).count();
            pending.push((group, depth + shared, Some((index, &first[..shared]))));
        }
    }
    nodes
}

pub(super) fn push_uleb(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_starts_another_is_a_node_on_its_way() {
        let exports = Exports::from([(b"_a".to_vec(), vec![0, 1]), (b"_ab".to_vec(), vec![0, 2])]);
        let (root, a, ab) = ([0, 1, b'_', b'a', 0, 6], [2, 0, 1, 1, b'b', 0, 13], [2, 0, 2, 0]);
        assert_eq!(encode(&exports), [&root[..], &a, &ab].concat());
    }

    #[test]
    fn an_export_of_128_bytes_has_a_size_of_two() {
        let trie = encode(&Exports::from([(b"_".to_vec(), vec![7; 128])]));
        assert_eq!(trie[..8], [0, 1, b'_', 0, 5, 0x80, 1, 7]);
    }
}

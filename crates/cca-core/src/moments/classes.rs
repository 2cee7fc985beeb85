//! The sums of each class, which parts match by their labels.

use super::FirstMoments;
use crate::input::Sets;
use crate::labels::hash_bytes;
use crate::pick::Pick;
use crate::threads::chunks;
use faer::Mat;
use std::collections::BTreeMap;
use std::sync::Arc;

/// By the [key](crate::labels::label_key) of each label.
pub(crate) type ClassSums = BTreeMap<u64, ClassSum>;

/// The weight of a class, and the weighted sum of its rows less the origin.
#[derive(Debug, Clone)]
pub(crate) struct ClassSum {
    /// `None` in a summary of format version 1, whose keys are hashes of another kind.
    pub label: Option<Arc<str>>,
    pub weight: f64,
    pub sum: Vec<f64>,
}

impl ClassSum {
    fn empty(label: Option<Arc<str>>, width: usize) -> Self {
        Self { label, weight: 0.0, sum: vec![0.0; width] }
    }
}

pub(super) fn class_sums(sets: &Sets, rows: Pick, origin: &[f64]) -> ClassSums {
    let mut classes = ClassSums::new();
    let (Some(keys), width) = (&sets.sampling.classes, origin.len()) else { return classes };
    let label = |key: u64| sets.sampling.class_labels.as_ref()?.get(&key).cloned();
    let height = ((1 << 16) / width).clamp(1, 256);
    let mut buffer = Mat::zeros(width, height);
    for block in chunks(rows.len(), height) {
        let rows = rows.part(block);
        sets.copy_shifted(rows, origin, buffer.get_mut(.., ..rows.len()).transpose_mut());
        for (index, row) in rows.iter().enumerate() {
            let class = classes
                .entry(keys[row])
                .or_insert_with(|| ClassSum::empty(label(keys[row]), width));
            let weight = sets.weight(row);
            class.weight += weight;
            for (sum, value) in class.sum.iter_mut().zip(buffer.col_as_slice(index)) {
                *sum += weight * value;
            }
        }
    }
    classes
}

/// The keys under which format version 1 may hold this label: from Rust, as whatever type it had
/// there, and hashed once more from Python and from files.
fn version_1_keys(label: &str) -> Vec<u64> {
    let mut spellings = vec![label.to_owned(), format!(" {label}"), format!("b'{label}'")];
    spellings.extend([" ", ".0", " 00:00:00"].map(|ending| format!("{label}{ending}")));
    let truth = ["False", "True"].iter().position(|truth| *truth == label);
    spellings.extend(truth.into_iter().flat_map(|_| [label.to_lowercase(), label.to_uppercase()]));
    let mut keys = Vec::new();
    for text in spellings.iter().map(String::as_bytes) {
        // As `&str`, and as `Some` of it.
        for key in
            [hash_bytes(&[text, &[0xff]]), hash_bytes(&[&1_u64.to_le_bytes(), text, &[0xff]])]
        {
            keys.extend([key, hash_bytes(&[&key.to_le_bytes()])]);
        }
    }
    let letter = label.parse::<char>().ok().map(|letter| u32::from(letter).into());
    if let Some(number) = label.parse::<i128>().ok().or(truth.map(|truth| truth as i128)).or(letter)
    {
        let holds = |size: &usize| *size == 16 || matches!(number >> (8 * size), 0 | -1);
        let sizes = [1, 2, 4, 8, 16].into_iter().filter(holds);
        keys.extend(sizes.map(|size| hash_bytes(&[&number.to_le_bytes()[..size]])));
    }
    keys
}

pub(super) fn merge_classes<'a>(
    parts: impl Iterator<Item = &'a FirstMoments> + Clone,
    origin: &[f64],
) -> ClassSums {
    let all = parts.flat_map(|part| part.classes.iter().map(move |class| (part, class)));
    let (mut classes, mut renamed) = (ClassSums::new(), BTreeMap::new());
    let any_unlabelled = all.clone().any(|(_, (_, class))| class.label.is_none());
    for (_, (&key, class)) in all.clone() {
        let Some(label) = &class.label else { continue };
        classes.entry(key).or_insert_with(|| ClassSum::empty(Some(label.clone()), origin.len()));
        if any_unlabelled {
            renamed.extend(version_1_keys(label).into_iter().map(|old| (old, key)));
        }
    }
    for (part, (key, class)) in all {
        let key = *renamed.get(key).filter(|_| class.label.is_none()).unwrap_or(key);
        let total = classes.entry(key).or_insert_with(|| ClassSum::empty(None, origin.len()));
        total.weight += class.weight;
        for (j, sum) in total.sum.iter_mut().enumerate() {
            *sum += class.sum[j] + class.weight * (part.origin[j] - origin[j]);
        }
    }
    classes
}

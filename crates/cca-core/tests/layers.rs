//! A nonlinear method needs nothing of this crate but its layers.

mod common;

use cca_core::faer::Mat;
use cca_core::method::{Activation, Layer, ScoreMap};
use cca_core::*;
use common::*;

/// Classical CCA of a fixed random hidden layer of each set.
struct RandomNetwork(Options, Activation);

impl Estimator for RandomNetwork {
    fn options(&self) -> &Options {
        &self.0
    }

    fn options_mut(&mut self) -> &mut Options {
        &mut self.0
    }

    fn needs(&self, _: &Schema) -> Result<Needs> {
        Ok(Needs { rows: true, ..Needs::default() })
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        let (problem, sets) = (training.problem, training.rows.unwrap());
        let rows = [0, 1].map(|set| problem.residuals(sets, set, 0..sets.rows()));
        let layers = [0, 1].map(|set| {
            let weights = noise(set, rows[set].ncols(), 12);
            let offsets = noise(set + 2, 12, 1).col_as_slice(0).into();
            let hidden = Layer::Affine { weights, offsets };
            vec![problem.projection(set).unwrap(), hidden, Layer::Activation(self.1)]
        });
        let [x, y] = [0, 1].map(|set| {
            ScoreMap::new(layers[set].clone(), Mat::identity(12, 12)).scores(rows[set].as_ref())
        });
        let linear = Cca::new().components(2).fit(&Sets::pair(&x, &y)?)?;
        let fitted =
            linear.sets().into_iter().zip(layers).zip(&rows).map(|((set, layers), rows)| {
                let map = ScoreMap::new(layers, set.weights().unwrap().clone());
                let scores = map.scores(rows.as_ref());
                (map, scores)
            });
        let (criterion, ranks) = (linear.criterion().into(), vec![12; 2]);
        let solution = Solution { method: "network", criterion, ranks, ..Solution::default() };
        problem.finish_nonlinear(solution, sets, fitted.collect())
    }
}

#[test]
fn a_network_is_validated_saved_and_applied() {
    let x = noise(7, 400, 2);
    let y = mapped(
        &noise(8, 400, 2),
        |i, j, value| if j == 0 { x[(i, 0)].powi(2) + 0.3 * value } else { value },
    );
    let sets = Sets::pair(&x, &y).unwrap();
    for activation in [Activation::Relu, Activation::Silu, Activation::Tanh] {
        let analysis =
            Validation::new().run(&RandomNetwork(Options::default(), activation), &sets).unwrap();
        assert!(analysis.cross_validation.unwrap().held_out[0].mean > 0.8, "{activation:?}");
        let model = Model::from_bytes(&analysis.model.to_bytes().unwrap()).unwrap();
        assert_eq!(model.title(), "Network CCA");
        let scores = model.transform(&sets).unwrap();
        assert_close(&[correlation(&scores[0], &scores[1])[(0, 0)]], &model.criterion()[..1], 1e-9);
        assert_same(model.x().loadings(), correlation(&x, &scores[0]).as_ref(), 1e-9);
        let predicted = model.predict(NewRows::new(0, &x), 1).unwrap();
        assert_same(predicted.as_ref(), least_squares(&scores[0], &y).as_ref(), 1e-8);
    }
}

#[test]
fn activations_have_their_values() {
    let of =
        |function| Layer::Activation(function).apply(Mat::from_fn(2, 1, |i, _| [-1.0, 2.0][i]));
    assert_close(of(Activation::Relu).col_as_slice(0), &[0.0, 2.0], 0.0);
    assert_close(of(Activation::Silu).col_as_slice(0), &[-0.26894142137, 1.76159415596], 1e-10);
    assert_close(of(Activation::Tanh).col_as_slice(0), &[-0.76159415596, 0.96402758008], 1e-10);
}

//! Keeps a survey of risks running in the background, for the screens that show it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use strum::VariantArray;

use crate::cluster::Str;
use crate::runtime::State;
use crate::runtime::evaluation::Latest;
use crate::simulate::{RiskKind, Risks, Survey};
use crate::tui::Scene;

/// A live cluster changes all the time, so a survey rests this many times as long as it has run.
const REST: i64 = 4;
const SHORTEST_REST_SECONDS: i64 = 5;

#[derive(Clone, Default)]
pub struct RiskWatch(Rc<RefCell<Watch>>);

#[derive(Default)]
struct Watch {
    survey: Arc<Survey>,
    /// Counts the surveys.
    generation: u64,
    /// The scene's revision and namespace, and the second at which the survey began and was first seen to be done.
    about: Option<(u64, Option<Str>)>,
    began: i64,
    ended: Option<i64>,
    running: Latest<u64, ()>,
    gathered: Latest<(u64, usize, bool), Arc<Risks>>,
    /// Shown while the next survey of a live cluster runs.
    last_complete: Option<Arc<Risks>>,
}

impl RiskWatch {
    /// Returns what is known by now.
    pub fn refresh(&self, scene: &Scene) -> Option<Arc<Risks>> {
        let watch = &mut *self.0.borrow_mut();
        let (now, about) = (scene.clock.as_second(), (scene.revision, scene.namespace.clone()));
        let is_same_view = watch.about.as_ref().is_some_and(|(_, namespace)| *namespace == scene.namespace)
            && scene.health.state != State::Fixed
            && !scene.is_rewound;
        let has_rested = watch
            .ended
            .is_some_and(|ended| now - ended >= ((ended - watch.began) * REST).max(SHORTEST_REST_SECONDS));
        if watch.about.as_ref() != Some(&about) && (!is_same_view || has_rested) {
            watch.survey.progress.cancel();
            watch.last_complete.take_if(|_| !is_same_view);
            (watch.survey, watch.about, watch.began, watch.ended) = (Arc::default(), Some(about), now, None);
            watch.generation += 1;
        }
        watch.running.ask(&scene.workers, watch.generation, || {
            let (survey, scene) = (watch.survey.clone(), scene.clone());
            move || {
                survey.run(
                    &scene.cluster,
                    &scene.settings,
                    RiskKind::VARIANTS,
                    scene.namespace.as_deref(),
                    &|| scene.workers.wake(),
                )
            }
        });
        let (survey, is_complete) = (watch.survey.clone(), watch.survey.is_complete());
        watch.ended = watch.ended.or(is_complete.then_some(now));
        let (done, all) = survey.progress.steps();
        watch.gathered.ask(&scene.workers, (watch.generation, done * 20 / all.max(1), is_complete), || {
            move || Arc::new(survey.risks())
        });
        let newest = watch.gathered.get_if(|(generation, ..)| *generation == watch.generation).cloned();
        if let Some(complete) = newest.clone().filter(|risks| risks.is_complete) {
            watch.last_complete = Some(complete);
        }
        watch.last_complete.clone().or(newest)
    }

    /// ` · 40% played` while a survey runs.
    pub fn progress(&self) -> String {
        let watch = self.0.borrow();
        let (done, all) = watch.survey.progress.steps();
        if watch.ended.is_some() { String::new() } else { format!(" · {}% played", done * 100 / all.max(1)) }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.survey.progress.cancel();
    }
}

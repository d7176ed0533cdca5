package evidence

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/atomicfile"
)

const surveyExtension = ".survey.csv"

// origin is where a record was heard.
type origin struct {
	sensor, input uint8
	link          capture.Link
}

func originOf(record *capture.Record) origin { return origin{record.Sensor, record.Input, record.Link} }

// writeSurveys writes a file for each radio, since each has running totals of its own. They go beside path,
// under names that are free; where the surveys are all the evidence, the first takes path itself.
func (e *Export) writeSurveys(path string, alone bool) (count int, err error) {
	if info, err := os.Stat(path); !alone && (err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/")) {
		return 0, err // nothing lies beside a pipe
	}
	var radios []origin
	for item, err := range e.Items {
		if err != nil {
			return 0, err
		}
		if item.Kind == capture.KindSurvey && !slices.Contains(radios, originOf(&item.Record)) {
			radios = append(radios, originOf(&item.Record))
		}
	}
	for i, radio := range radios {
		name := path
		if i > 0 || !alone {
			name = freeSurveyName(path)
			e.Beside = append(e.Beside, name)
		}
		err := atomicfile.Write(name, e.Mode, func(out io.Writer) error {
			rows, err := writeRows(out, e.surveysOf(radio))
			count += rows
			return err
		})
		if err != nil {
			return count, err
		}
	}
	return count, nil
}

func (e *Export) surveysOf(radio origin) Items {
	return func(yield func(Item, error) bool) {
		for item, err := range e.Items {
			if (err != nil || item.Kind == capture.KindSurvey && originOf(&item.Record) == radio) && !yield(item, err) {
				return
			}
		}
	}
}

func freeSurveyName(path string) string {
	base := strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".survey")
	name := base + surveyExtension
	for n := 2; atomicfile.Occupied(name); n++ {
		name = fmt.Sprintf("%s-%d%s", base, n, surveyExtension)
	}
	return name
}

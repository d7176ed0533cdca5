package dsp

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/hark/hark/capture/iq"
)

func noise(n int) (Signal, []complex128) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	var s Signal
	s.Resize(n)
	values := make([]complex128, n)
	for i := range n {
		s.Re[i], s.Im[i] = float32(random.NormFloat64()), float32(random.NormFloat64())
		values[i] = at(s, i)
	}
	return s, values
}

func at(s Signal, i int) complex128 { return complex128(complex(s.Re[i], s.Im[i])) }

func TestFFTAgreesWithGonum(t *testing.T) {
	var fft FFT
	for n := MinFFT; n <= 1<<14; n *= 2 {
		s, values := noise(n)
		fft.Forward(&s, &s)
		for k, want := range fourier.NewCmplxFFT(n).Coefficients(nil, values) {
			if cmplx.Abs(at(s, k)-want) > 1e-5*math.Sqrt(float64(n)) {
				t.Fatalf("size %d, bin %d: got %v, want %v", n, k, at(s, k), want)
			}
		}
		src := s
		s, _ = noise(n)
		fft.Inverse(&s, &src)
		for i, want := range values {
			if got := at(s, i) / complex(float64(n), 0); cmplx.Abs(got-want) > 1e-5 {
				t.Fatalf("size %d, sample %d: came back as %v, want %v", n, i, got, want)
			}
		}
	}
}

func TestSumsAndProductsAgreeWithComplexArithmetic(t *testing.T) {
	for _, n := range []int{3, 8, 29, 304} {
		a, values := noise(n)
		b, others := noise(n + 1)
		weighed, _ := noise(n)
		product, _ := noise(n)
		weighed.Weigh(0, &a, 0, b.Re[:n], 2-1i)
		product.Product(a, b)
		var moments [4]float64
		for i, x := range values {
			if cmplx.Abs(at(weighed, i)-x*complex(real(others[i]), 0)*(2-1i))+cmplx.Abs(at(product, i)-x*cmplx.Conj(others[i])) > 1e-4 {
				t.Fatalf("length %d, sample %d: got %v and %v", n, i, at(weighed, i), at(product, i))
			}
			for k := range moments {
				moments[k] += math.Pow(real(x)-0.5*imag(x), float64(k+1))
			}
		}
		for k, got := range Moments(a.Re, a.Im, 0.5) {
			if math.Abs(float64(got)-moments[k]) > 1e-2 {
				t.Errorf("length %d: moment %d is %v, want %v", n, k+1, got, moments[k])
			}
		}
		for _, width := range []int{3, 8, 24} {
			sums := make([]float32, n/width)
			SumRuns(sums, a.Re, width)
			for i, got := range sums {
				if want := real(cmplxs.Sum(values[i*width : (i+1)*width])); math.Abs(float64(got)-want) > 1e-4 {
					t.Errorf("run %d of %d values sums to %v, want %v", i, width, got, want)
				}
			}
		}
	}
}

func TestMapsAgreeWithComplexArithmetic(t *testing.T) {
	for _, n := range []int{2, 8, 13, 300} {
		s, values := noise(n)
		s.Re[0], s.Im[0], values[0] = 0, 0, 0
		power, magnitude, angle, turns := s.Power(nil), make([]float32, n), make([]float32, n), make([]float32, n-1)
		s.Polar(magnitude, angle)
		Turns(turns, angle)
		lowered := slices.Clone(power)
		Lower(lowered, magnitude)
		s.Square()
		for i, x := range values {
			errs := []float64{
				float64(power[i]) - real(x*cmplx.Conj(x)), float64(magnitude[i]) - cmplx.Abs(x), float64(angle[i]) - cmplx.Phase(x),
				cmplx.Abs(at(s, i) - x*x), float64(lowered[i] - min(power[i], magnitude[i])),
			}
			if i > 1 {
				errs = append(errs, (float64(turns[i-1])-math.Abs(cmplx.Phase(x/values[i-1])))/2)
			}
			if slices.ContainsFunc(errs, func(e float64) bool { return !(math.Abs(e) < 2e-4) }) {
				t.Fatalf("length %d, sample %d: errors %v", n, i, errs)
			}
		}
		if got, want := Peak(power), slices.Index(power, slices.Max(power)); got != want {
			t.Errorf("length %d: peak at %d, want %d", n, got, want)
		}
	}
}

func TestRankedAgreesWithSorting(t *testing.T) {
	s, _ := noise(50)
	for _, values := range [][]float32{s.Re, append(s.Im[:9:9], s.Im[:9]...), make([]float32, 7)} {
		for rank, want := range slices.Sorted(slices.Values(values)) {
			if got := Ranked(slices.Clone(values), rank); got != want {
				t.Errorf("rank %d of %v is %v, want %v", rank, values, got, want)
			}
		}
	}
}

func BenchmarkFFT(b *testing.B) {
	for _, n := range []int{256, 1024, 4096, 8192} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var fft FFT
			src, _ := noise(n)
			s, _ := noise(n)
			for b.Loop() {
				fft.Forward(&s, &src)
			}
		})
	}
}

func TestFromBytesAgreesWithTheDecoder(t *testing.T) {
	data := make([]byte, 512)
	for i := range data {
		data[i] = byte(i/2 + i%2*77)
	}
	for name, unsigned := range map[string]bool{"cu8": true, "ci8": false} {
		var got, want Signal
		got.Resize(256)
		want.Resize(256)
		format, _ := iq.ParseFormat(name)
		format.Decode(want.Re, want.Im, data)
		if n := FromBytes(got.Re, got.Im, data, unsigned); !slices.Equal(got.Re[:n], want.Re[:n]) || !slices.Equal(got.Im[:n], want.Im[:n]) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

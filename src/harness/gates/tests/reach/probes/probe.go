// The probe for Go. Its imports go at the top of a file, and the rest at the end.
package probe

import (
	PROBEos "os"
	PROBEreflect "reflect"
	PROBEstrconv "strconv"
	PROBEstrings "strings"
	PROBEsync "sync"
	PROBEtime "time"
)

var PROBESeen PROBEsync.Map
var PROBEBreaks = func() string {
	text, err := PROBEos.ReadFile("FOLDER" + "/breaks")
	if err != nil {
		panic(err)
	}
	return string(text)
}()

func PROBEHas(number int, how string) bool {
	return PROBEBreaks != "" && PROBEstrings.Contains(PROBEBreaks, " "+PROBEstrconv.Itoa(number)+":"+how+" ")
}

func PROBENote(number int, event string) {
	line := PROBEstrconv.Itoa(number) + " " + event + " \n"
	if _, seen := PROBESeen.LoadOrStore(line, true); !seen {
		file, err := PROBEos.OpenFile("FOLDER"+"/trace", PROBEos.O_APPEND|PROBEos.O_WRONLY, 0)
		if err != nil {
			panic(err)
		}
		file.WriteString(line)
		file.Close()
	}
}

// Whether the function is to return at once.
func PROBEEnter(number int) bool {
	if PROBEBreaks == "" {
		PROBENote(number, "call")
	} else if PROBEHas(number, "throw") {
		panic("harness broke this function")
	}
	return PROBEHas(number, "empty")
}

// Errors are left alone, and so are the results that come with one.
func PROBELeave(number int, results ...interface{}) {
	for _, result := range results {
		if failure, is := result.(*error); is && *failure != nil {
			return
		}
	}
	for _, result := range results {
		if _, is := result.(*error); is || (PROBEBreaks != "" && !PROBEHas(number, "alter")) {
			continue
		}
		value := PROBEreflect.ValueOf(result).Elem()
		if other, ok := PROBEOther(value, 0); !ok {
			PROBENote(number, "opaque")
		} else if PROBEBreaks == "" {
			PROBENote(number, "value")
		} else {
			value.Set(other)
		}
	}
}

// A value of the same type in which every part differs, if there is one to be had.
func PROBEOther(value PROBEreflect.Value, depth int) (PROBEreflect.Value, bool) {
	if depth > 8 || !value.CanInterface() {
		return value, false
	}
	if moment, is := value.Interface().(PROBEtime.Time); is {
		return PROBEreflect.ValueOf(moment.Add(3114061 * PROBEtime.Second)), true
	}
	other := PROBEreflect.New(value.Type()).Elem()
	switch kind := value.Kind(); {
	case kind == PROBEreflect.Bool:
		other.SetBool(!value.Bool())
	case kind >= PROBEreflect.Int && kind <= PROBEreflect.Int64:
		other.SetInt(value.Int()*3 + 1)
	case kind >= PROBEreflect.Uint && kind <= PROBEreflect.Uint64:
		other.SetUint(value.Uint()*3 + 1)
	case kind == PROBEreflect.Float32 || kind == PROBEreflect.Float64:
		other.SetFloat(value.Float()*3 + 1)
	case kind == PROBEreflect.String:
		other.SetString("altered")
	case kind == PROBEreflect.Slice:
		for at := 0; at < value.Len(); at++ {
			item, ok := PROBEOther(value.Index(at), depth+1)
			if !ok {
				return value, false
			}
			other = PROBEreflect.Append(other, item)
		}
		other = PROBEreflect.Append(other, PROBEreflect.Zero(value.Type().Elem()))
	case kind == PROBEreflect.Map && value.Len() > 0:
		other.Set(PROBEreflect.MakeMap(value.Type()))
		for _, key := range value.MapKeys() {
			item, ok := PROBEOther(value.MapIndex(key), depth+1)
			if !ok {
				return value, false
			}
			other.SetMapIndex(key, item)
		}
	case kind == PROBEreflect.Struct && value.NumField() > 0:
		for at := 0; at < value.NumField(); at++ {
			field, ok := PROBEOther(value.Field(at), depth+1)
			if !ok {
				return value, false
			}
			other.Field(at).Set(field)
		}
	default:
		return value, false
	}
	return other, true
}
